scdoc = find_program('scdoc', required: get_option('man'))
if not scdoc.found()
  subdir_done()
endif

foreach page : ['prof-run.1', 'prof-report.1']
  custom_target(
    page,
    input: page + '.scd',
    output: page,
    # scdoc reads only its standard input, which Meson cannot feed before 0.59.
    command: ['sh', '-c', '"$0" < "$1"', scdoc, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endforeach
