pack = declare_dependency(
  dependencies: [base, format, symbols, zlib],
  link_with: static_library(
    'pack',
    ['chunks.c', 'names_chunk.c', 'reader.c', 'tables.c', 'writer.c'],
    dependencies: [base, format, symbols, zlib],
  ),
)
