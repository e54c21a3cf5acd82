record_sources += files('highs.c', 'rises.c', 'sites.c', 'totals.c', 'untouched.c')
