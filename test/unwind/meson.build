unit_tests += {'unwind-walk': {'sources': files('walk.c'), 'dependencies': [unwind]}}

libunwind = dependency('libunwind', required: get_option('tests'))
if libunwind.found()
  unit_tests += {
    'unwind-oracle': {'sources': files('oracle.c'), 'dependencies': [record, libunwind, libm]},
  }
endif
