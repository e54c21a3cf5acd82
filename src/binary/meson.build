binary = declare_dependency(
  dependencies: [base, libdw, libelf],
  link_with: static_library('binary', 'binary.c', dependencies: [base, libdw, libelf]),
)
