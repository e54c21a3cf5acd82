profile_sources = files(
  'code.c',
  'labels.c',
  'launch.c',
  'origin.c',
  'profile.c',
  'quality.c',
  'roles.c',
  'selection.c',
  'slice.c',
  'sources.c',
)
profile = declare_dependency(
  dependencies: [base, binary, format, symbols, libm],
  link_with: static_library('profile', profile_sources, dependencies: [base, binary, format, symbols, libm]),
)
