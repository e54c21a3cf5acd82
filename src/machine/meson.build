machine_sources = files(
  'aarch64.c',
  'disassembler.c',
  'graph.c',
  'listing.c',
  'mix.c',
  'objdump.c',
  'operation.c',
  'routine.c',
  'switches.c',
  'transcript.c',
  'x86_64.c',
)
machine = declare_dependency(
  dependencies: [base, symbols],
  link_with: static_library('machine', machine_sources, dependencies: [base, symbols]),
)
