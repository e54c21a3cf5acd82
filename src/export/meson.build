export_sources = files(
  'export.c',
)
export_needs = [output, trace, zlib]
if not import('fs').read('../trace/meson.build').contains('static_library')
  export_sources += files('trace_absent.c')
endif

subdir('timeline')

export = declare_dependency(
  dependencies: export_needs,
  link_with: static_library('export', export_sources, dependencies: export_needs),
)
