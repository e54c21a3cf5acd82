record_sources += files('names.c', 'samples.c')
