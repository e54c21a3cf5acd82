executable('prof-run', 'prof-run.c', dependencies: record, install: true)
subdir('prof-report')
