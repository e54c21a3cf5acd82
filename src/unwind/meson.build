unwind = declare_dependency(
  dependencies: binary,
  link_with: static_library(
    'unwind',
    ['cfi.c', 'code.c', 'rule.c', 'walk.c', host_machine.cpu_family() + '.c'],
    dependencies: binary,
  ),
)
