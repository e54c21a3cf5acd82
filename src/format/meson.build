format_sources = files(
  'decode.c',
  'encode.c',
  'meetings_chunk.c',
  'mpi_chunk.c',
  'openmp_chunk.c',
  'rank.c',
  'rank_meetings.c',
  'rank_mpi.c',
  'rank_openmp.c',
  'reader.c',
  'writer.c',
)
format = declare_dependency(
  dependencies: [base, zlib, libm],
  link_with: static_library('format', format_sources, dependencies: [base, zlib, libm]),
)
