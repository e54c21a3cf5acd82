analysis_sources = files(
  'analysis.c',
  'branches.c',
  'callers.c',
  'functions.c',
  'lines.c',
  'list.c',
  'memory.c',
  'nodes.c',
  'parts.c',
  'ranks.c',
  'summary.c',
  'table.c',
  'tally.c',
  'threads.c',
  'tree.c',
  'usage.c',
)
analysis = declare_dependency(
  dependencies: [profile],
  link_with: static_library('analysis', analysis_sources, dependencies: [profile]),
)
