probe_climb = files('ask.c', 'climb.c', 'stack.c', 'store.c')
probe_paths = probe_climb + files('../../unwind/rule.c', 'paths.c')
probe_guest = files('../memory.c', 'guest.c')
