prof_report = executable(
  'prof-report',
  [
    'help.c',
    'hints.c',
    'main.c',
    'options.c',
    'pack.c',
    'printer.c',
    'recall.c',
    'report.c',
    'settle.c',
  ],
  dependencies: [output, packer],
  install: true,
)
