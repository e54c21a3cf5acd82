probe_heap = []
