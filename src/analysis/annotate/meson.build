analysis_sources += files('annotate.c')
