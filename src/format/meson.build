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
  'rank_trace.c',
  'reader.c',
  'trace_cut.c',
  'trace_decoder.c',
  'trace_names.c',
  'trace_reader.c',
  'trace_records.c',
  'trace_writer.c',
  'writer.c',
)
format = declare_dependency(
  dependencies: [base, zlib, libm],
  link_with: static_library('format', format_sources, dependencies: [base, zlib, libm]),
)
