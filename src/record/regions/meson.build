record_sources += files('lanes.c', 'names.c', 'pauses.c', 'samples.c')
