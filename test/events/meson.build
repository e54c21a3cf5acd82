foreach name : ['names', 'presets', 'probe']
  unit_tests += {
    'events-' + name: {'sources': files(name + '.c', 'made_up.c'), 'dependencies': [events, derived]},
  }
endforeach
unit_tests += {'events-oracle': {'sources': files('oracle.c'), 'dependencies': [events, libpfm]}}
