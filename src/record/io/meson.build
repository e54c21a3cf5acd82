record_sources += files('totals.c')
