unit_tests += {
  'diff': {'sources': files('alignment.c', 'launches.c', 'noise.c'), 'dependencies': [made_up_launches]},
}
