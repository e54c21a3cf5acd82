analysis_sources += files('evidence.c', 'families.c', 'files.c', 'findings.c', 'overview.c', 'sites.c', 'sums.c')
