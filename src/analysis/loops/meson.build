analysis_sources += files('loops.c')
