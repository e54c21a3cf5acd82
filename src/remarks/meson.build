yaml = dependency('yaml-0.1', required: get_option('yaml'))

remarks_needs = [base, symbols, jansson, yaml, zlib]
remarks = declare_dependency(
  dependencies: remarks_needs,
  link_with: static_library(
    'remarks',
    [yaml.found() ? 'clang.c' : 'clang_absent.c', 'gcc.c', 'remarks.c', 'search.c', 'words.c'],
    dependencies: remarks_needs,
  ),
)
