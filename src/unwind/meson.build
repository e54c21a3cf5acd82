unwind = declare_dependency(
  dependencies: binary,
  link_with: static_library(
    'unwind',
    ['cfi.c', 'code.c', 'rule.c', 'walk.c', 'x86_64.c'],
    dependencies: binary,
  ),
)
