# The module comes as source, since a compiled one suits only one compiler's release.
install_headers('rankprof.h', 'rankprof.f90')

# Relative, so that an installation can be moved. Under share, since it names no library.
include_from_pc = '${pcfiledir}/..'
foreach _ : get_option('datadir').split('/')
  include_from_pc += '/..'
endforeach
if get_option('datadir').startswith('/')
  include_from_pc = get_option('prefix')
endif

configure_file(
  input: 'rankprof.pc.in',
  output: 'rankprof.pc',
  configuration: {
    'VERSION': meson.project_version(),
    'INCLUDEDIR': include_from_pc / get_option('includedir'),
  },
  install_dir: get_option('datadir') / 'pkgconfig',
)
