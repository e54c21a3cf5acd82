unwind_by_machine = {
  'aarch64': [
    'aarch64.c',
    'aarch64_calls.c',
    'aarch64_code.c',
    'aarch64_path.c',
    'aarch64_search.c',
  ],
  'x86_64': ['x86_64.c', 'x86_64_search.c'],
}

unwind = declare_dependency(
  dependencies: binary,
  link_with: static_library(
    'unwind',
    ['cfi.c', 'code.c', 'rule.c', 'scaled_frames.c', 'shortcut.c', 'walk.c'],
    unwind_by_machine[host_machine.cpu_family()],
    dependencies: binary,
  ),
)
