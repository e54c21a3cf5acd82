# libiberty has no pkg-config file, and distributions differ in where they put its header.
libiberty = cc.find_library('iberty')
demangle_header = cc.has_header('libiberty/demangle.h') ? 'libiberty/demangle.h' : 'demangle.h'
cc.has_header(demangle_header, required: true)

symbols = declare_dependency(
  dependencies: [base, binary, libdw, libelf, libiberty, zlib],
  link_with: static_library(
    'symbols',
    [
      'compilation.c',
      'entries.c',
      'files.c',
      'from_dwarf.c',
      'from_files.c',
      'from_glossary.c',
      'from_symbols.c',
      'glossary.c',
      'lines.c',
      'module.c',
      'names.c',
      'paths.c',
      'pieces.c',
      'ranges.c',
      'regions.c',
      'sections.c',
      'stubs.c',
      'symbols.c',
      'table.c',
      'units.c',
    ],
    c_args: '-DDEMANGLE_HEADER=<@0@>'.format(demangle_header),
    dependencies: [base, binary, libdw, libelf, zlib],
  ),
)
