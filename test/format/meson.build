made_up_sources = files(
  'equal.c',
  'fill_heap.c',
  'fill_io.c',
  'fill_mpi.c',
  'fill_openmp.c',
  'fill_regions.c',
  'forge.c',
  'ranks.c',
  'sound.c',
  'traces.c',
)
made_up_ranks = declare_dependency(
  dependencies: format,
  link_with: static_library('made-up-ranks', made_up_sources, dependencies: format),
)
fake_disk = declare_dependency(link_args: ['-Wl,--wrap=pwrite64', '-Wl,--wrap=ftruncate64'])
kept_files = declare_dependency(
  compile_args: '-DTEST_FOLDER="@0@"'.format(meson.current_source_dir()),
)
sanitized = declare_dependency(
  compile_args: get_option('b_sanitize') == 'none' ? [] : ['-DSANITIZED'],
)
unit_tests += {
  'format-properties': {'sources': files('properties.c'), 'dependencies': [made_up_ranks, fake_disk, sanitized]},
  'format-refusals': {'sources': files('refusals.c'), 'dependencies': [made_up_ranks]},
  'format-released': {'sources': files('released.c'), 'dependencies': [made_up_ranks, kept_files]},
  'format-released-trace': {'sources': files('released_trace.c'), 'dependencies': [made_up_ranks, kept_files]},
  'format-traces': {'sources': files('trace_properties.c'), 'dependencies': [made_up_ranks]},
}

# The reader is compiled again here, with the coverage that guides the fuzzer.
if cc.get_id() == 'clang' and get_option('b_sanitize').contains('address')
  executable(
    'fuzz-reader',
    ['fuzz.c', made_up_sources, format_sources],
    dependencies: [base, zlib, libm],
    c_args: ['-fsanitize=fuzzer', '-O1'],
    link_args: '-fsanitize=fuzzer',
  )
  executable('fuzz-seeds', 'fuzz-seeds.c', dependencies: made_up_ranks)
endif
