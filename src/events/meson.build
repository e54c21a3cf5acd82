# The report needs these alone, and so no libpfm4.
derived = declare_dependency(
  dependencies: [base],
  link_with: static_library('derived', 'derived.c', dependencies: [base]),
)

libpfm = cc.find_library('pfm')
events_sources = files(
  'counter.c',
  'definition.c',
  'events.c',
  'generic.c',
  'libpfm.c',
  'list.c',
  'machine.c',
  'native.c',
  'presets.c',
  'probe.c',
  'spelling.c',
  'sysfs.c',
  'trial.c',
)
events = declare_dependency(
  dependencies: [base, format, libpfm],
  link_with: static_library('events', events_sources, dependencies: [base, format, libpfm]),
)
