analysis_sources += files(
  'annotate.c',
  'extent.c',
  'gather.c',
  'hosts.c',
  'instructions.c',
  'lines.c',
  'margins.c',
  'remarks.c',
  'rings.c',
  'skid.c',
  'subjects.c',
)
