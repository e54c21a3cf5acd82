subdir('web')

page_sources = files(
  'axis.c',
  'cells.c',
  'choice.c',
  'cube.c',
  'excerpts.c',
  'file.c',
  'lanes.c',
  'matrix.c',
  'memory.c',
  'page.c',
  'paths.c',
  'tables.c',
  'track.c',
  'uneven.c',
  'values.c',
)
page_library = static_library('page', page_sources, page_template, dependencies: output)
page = declare_dependency(dependencies: output, link_with: page_library)
