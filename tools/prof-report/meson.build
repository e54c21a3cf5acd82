prof_report = executable(
  'prof-report',
  [
    'diff.c',
    'exporting.c',
    'help.c',
    'hints.c',
    'html.c',
    'main.c',
    'options.c',
    'pack.c',
    'printer.c',
    'recall.c',
    'report.c',
    'settle.c',
  ],
  dependencies: [export, output, packer, page],
  install: true,
)
