trace_sources = files(
  'collectives.c',
  'communicators.c',
  'load.c',
  'messages.c',
  'names.c',
  'room.c',
  'shortfall.c',
  'streams.c',
  'threads.c',
  'timers.c',
  'trace.c',
  'window.c',
)
trace = declare_dependency(
  dependencies: profile,
  link_with: static_library('trace', trace_sources, dependencies: profile),
)
