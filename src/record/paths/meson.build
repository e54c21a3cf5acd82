record_sources += files('answers.c', 'paths.c', 'sites.c', 'spaces.c')
