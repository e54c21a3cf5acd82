probe_regions = []
