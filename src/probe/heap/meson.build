probe_heap = files(
  'blocks.c',
  'books.c',
  'malloc.c',
  'mappings.c',
  'mmap.c',
  'new.c',
  'next.c',
  'sums.c',
  'watch.c',
)

configure_file(
  input: 'versions.map.in',
  output: 'versions.map',
  configuration: {
    'LIBC_VERSION': host_machine.cpu_family() == 'x86_64' ? 'GLIBC_2.2.5' : 'GLIBC_2.17',
  },
)
probe_heap_link_args = ['-Wl,--version-script=' + meson.current_build_dir() / 'versions.map']
