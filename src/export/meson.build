export_sources = files(
  'call_graph.c',
  'callgrind.c',
  'cube/anchor.c',
  'cube/archive.c',
  'cube/model.c',
  'cube/tree.c',
  'export.c',
  'pprof.c',
  'pprof_tables.c',
  'sequence.c',
  'sheet.c',
  'speedscope.c',
  'tau.c',
  'tau_profile.c',
  'words.c',
)
export_needs = [output, trace, zlib]

subdir('timeline')

export = declare_dependency(
  dependencies: export_needs,
  link_with: static_library('export', export_sources, dependencies: export_needs),
)
