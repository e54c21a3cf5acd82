analysis_sources += files('findings.c')
