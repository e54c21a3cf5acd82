# The report needs these alone, and so no libpfm4.
derived = declare_dependency(
  dependencies: [base],
  link_with: static_library('derived', 'derived.c', dependencies: [base]),
)

# Only its headers are needed here: the library is loaded when a name calls for it.
libpfm = cc.find_library('pfm', has_headers: 'perfmon/pfmlib_perf_event.h')
events_dependencies = [base, format, libm, cc.find_library('dl')]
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
  dependencies: events_dependencies,
  link_with: static_library('events', events_sources, dependencies: events_dependencies),
)
