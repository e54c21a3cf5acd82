probe_io = files(
  '../module.c',
  'attach.c',
  'calls.c',
  'count.c',
  'descriptors.c',
  'mpi.c',
  'names.c',
  'streams.c',
  'tables.c',
  'wrappers.c',
)
