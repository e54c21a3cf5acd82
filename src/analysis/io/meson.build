analysis_sources += files('callers.c', 'evidence.c', 'families.c', 'files.c', 'findings.c', 'overview.c', 'sites.c', 'sums.c')
