analysis_sources += files(
  'course.c',
  'critical_path.c',
  'critical_rows.c',
  'from_trace.c',
  'inquest.c',
  'lag.c',
  'lineage.c',
  'mpi_stalls.c',
  'openmp_stalls.c',
  'replay.c',
  'sweep.c',
  'unstall.c',
)
