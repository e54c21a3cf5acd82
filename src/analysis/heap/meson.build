analysis_sources += files('findings.c', 'lines.c', 'overview.c', 'ranks.c', 'sums.c', 'tallies.c')
