profile_sources = files(
  'code.c',
  'folding.c',
  'labels.c',
  'launch.c',
  'measures.c',
  'mpi_names.c',
  'mpi_quality.c',
  'mpi_time.c',
  'openmp_folding.c',
  'origin.c',
  'profile.c',
  'quality.c',
  'readings.c',
  'roles.c',
  'selection.c',
  'slice.c',
  'sources.c',
)
profile = declare_dependency(
  dependencies: [base, binary, derived, format, symbols, libm],
  link_with: static_library('profile', profile_sources, dependencies: [base, binary, derived, format, symbols, libm]),
)
