# Linked whole, so that its symbolizer takes the place of the real one.
made_up_launches = declare_dependency(
  dependencies: analysis,
  link_whole: static_library(
    'made-up-launches',
    ['made_up.c', 'made_up_openmp.c', 'made_up_symbols.c'],
    dependencies: [analysis, cmocka],
  ),
)
unit_tests += {
  'profile-counts': {'sources': files('counts.c'), 'dependencies': [made_up_launches]},
  'profile-crowds': {'sources': files('crowds.c'), 'dependencies': [made_up_launches]},
  'profile-event-tables': {'sources': files('event_tables.c'), 'dependencies': [made_up_launches, output]},
  'profile-portions': {'sources': files('portions.c'), 'dependencies': [made_up_launches]},
  'profile-launches': {'sources': files('launches.c'), 'dependencies': [made_up_launches]},
  'profile-folding': {'sources': files('folding.c'), 'dependencies': [made_up_launches]},
  'profile-mpi-calls': {'sources': files('mpi_calls.c'), 'dependencies': [made_up_launches, output]},
  'profile-mpi-time': {'sources': files('mpi_time.c'), 'dependencies': [made_up_launches]},
  'profile-mpi-traffic': {'sources': files('mpi_traffic.c'), 'dependencies': [made_up_launches]},
  'profile-mpi-waits': {'sources': files('mpi_waits.c', 'made_up_ring.c'), 'dependencies': [made_up_launches]},
  'profile-openmp': {'sources': files('openmp.c'), 'dependencies': [made_up_launches]},
  'profile-openmp-waits': {'sources': files('openmp_waits.c'), 'dependencies': [made_up_launches]},
  'profile-page': {
    'sources': files('page.c'),
    'dependencies': [made_up_launches, declare_dependency(link_with: page_library), output],
  },
  'profile-paths': {'sources': files('paths.c'), 'dependencies': [made_up_launches]},
  'profile-placement': {'sources': files('placement.c'), 'dependencies': [made_up_launches, output]},
  'profile-efficiency': {'sources': files('efficiency.c'), 'dependencies': [made_up_launches]},
  'profile-seconds': {'sources': files('seconds.c'), 'dependencies': [made_up_launches]},
  'profile-stuck': {'sources': files('stuck.c', 'stuck_scene.c'), 'dependencies': [made_up_launches]},
  'profile-texts': {'sources': files('texts.c'), 'dependencies': [output]},
}
