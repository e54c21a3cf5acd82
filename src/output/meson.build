smartcols = dependency('smartcols')

output_sources = files(
  'annotated.c',
  'csv.c',
  'folded.c',
  'grid.c',
  'json.c',
  'layout.c',
  'legend.c',
  'printable.c',
  'progress.c',
  'screen.c',
  'summary.c',
  'text.c',
)
output = declare_dependency(
  dependencies: [analysis, smartcols, jansson],
  link_with: static_library('output', output_sources, dependencies: [analysis, smartcols, jansson]),
)
