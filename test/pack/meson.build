unit_tests += {'pack-refusals': {'sources': files('refusals.c'), 'dependencies': [pack]}}
