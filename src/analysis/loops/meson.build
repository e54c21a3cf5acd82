analysis_sources += files('catalogue.c', 'census.c', 'loops.c', 'scalar.c', 'span.c', 'trail.c')
