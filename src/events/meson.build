# The report needs these alone, and so no libpfm4.
derived = declare_dependency(
  dependencies: [base],
  link_with: static_library('derived', 'derived.c', dependencies: [base]),
)

libpfm = cc.find_library('pfm')
events_sources = files('events.c', 'generic.c')
events = declare_dependency(
  dependencies: [base, format, libpfm],
  link_with: static_library('events', events_sources, dependencies: [base, format, libpfm]),
)
