record_sources += files('files.c', 'totals.c')
