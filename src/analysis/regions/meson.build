analysis_sources += files('regions.c')
