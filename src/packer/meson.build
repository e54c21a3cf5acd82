# Of the recorder, it uses only what tells a launcher's ranks apart.
packer = declare_dependency(
  dependencies: [pack, profile, threads],
  link_with: static_library(
    'packer',
    [
      'desk.c',
      'hot_code.c',
      'hot_source.c',
      'packer.c',
      'ranks.c',
      'team.c',
      'traces.c',
      '../record/identity.c',
      '../record/procfs.c',
    ],
    dependencies: [pack, profile, threads],
  ),
)
