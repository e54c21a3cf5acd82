base = declare_dependency(
  include_directories: source_root,
  link_with: static_library(
    'base',
    ['amount.c', 'buffer.c', 'draft.c', 'error.c', 'map.c', 'sort.c', 'text.c', 'vector.c'],
    include_directories: source_root,
  ),
)
