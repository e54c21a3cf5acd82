unit_tests += {'unwind-walk': {'sources': files('walk.c'), 'dependencies': [unwind]}}
unit_tests += {
  'unwind-machine': {'sources': files(host_machine.cpu_family() + '.c'), 'dependencies': [record]},
}

libunwind = dependency('libunwind', required: get_option('tests'))
if libunwind.found()
  unit_tests += {
    'unwind-oracle': {'sources': files('oracle.c'), 'dependencies': [record, libunwind, libm]},
  }
endif
