unit_tests += {
  'export-limits': {'sources': files('limits.c'), 'dependencies': [export]},
  'export-sequence': {'sources': files('sequence.c'), 'dependencies': [export]},
}
