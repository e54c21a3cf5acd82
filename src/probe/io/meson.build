probe_io = []
