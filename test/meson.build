cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

# Each folder adds 'name': {'sources': files(...), 'dependencies': [...]}.
unit_tests = {}
subdir('base')
subdir('format')
subdir('unwind')
subdir('events')
subdir('probe')
subdir('record')
subdir('symbols')
subdir('machine')
subdir('pack')
subdir('profile')
subdir('diff')
subdir('trace')
subdir('export')

foreach name, unit : unit_tests
  program = executable('test-' + name, unit['sources'], dependencies: unit['dependencies'] + [cmocka])
  test(name, program, timeout: 120)
endforeach
