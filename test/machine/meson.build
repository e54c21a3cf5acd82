unit_tests += {'machine': {'sources': files('machine.c'), 'dependencies': [machine]}}
