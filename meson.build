project(
  'rankprof',
  'c',
  version: '0.1.0',
  meson_version: '>= 0.56',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

if host_machine.system() != 'linux' or host_machine.cpu_family() not in ['x86_64', 'aarch64']
  error('rankprof needs Linux on x86-64 or aarch64')
endif

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DRANKPROF_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

libdw = dependency('libdw')
libelf = dependency('libelf')
zlib = dependency('zlib')
jansson = dependency('jansson')
threads = dependency('threads')
libm = cc.find_library('m')
source_root = include_directories('src')

subdir('src/base')
subdir('src/format')
subdir('src/binary')
subdir('src/unwind')
subdir('src/events')
subdir('src/probe')
subdir('src/record')
subdir('src/symbols')
subdir('src/machine')
subdir('src/remarks')
subdir('src/pack')
subdir('src/profile')
subdir('src/packer')
subdir('src/trace')
subdir('src/analysis')
subdir('src/output')
subdir('src/page')
subdir('src/export')
subdir('tools')
subdir('include')
subdir('man')
subdir('share')
subdir('test')
