pack = declare_dependency(
  dependencies: [base, format, machine, symbols, zlib],
  link_with: static_library(
    'pack',
    ['chunks.c', 'destination.c', 'names_chunk.c', 'reader.c', 'tables.c', 'writer.c'],
    dependencies: [base, format, machine, symbols, zlib],
  ),
)
