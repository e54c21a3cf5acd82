probe_regions = files('entry.c', 'tables.c', 'tracker.c')
