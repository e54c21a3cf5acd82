probe_paths = files('../../unwind/rule.c', 'ask.c', 'climb.c', 'paths.c', 'stack.c', 'store.c')
probe_guest = files('../memory.c', 'guest.c')
