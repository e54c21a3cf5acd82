prof_report = executable(
  'prof-report',
  ['help.c', 'hints.c', 'main.c', 'options.c', 'report.c', 'settle.c'],
  dependencies: output,
  install: true,
)
