/* The code for each shape of function. Each makes the real call once, and returns its result. */
#ifndef RANKPROF_PROBE_SHAPES_H
#define RANKPROF_PROBE_SHAPES_H

#include "probe/call.h"

/* lifetime.c */
int measure_init(struct call *call);
int measure_session(struct call *call);
int measure_finalize(struct call *call);
int measure_control(struct call *call);

/* messages.c */
int measure_message(struct call *call);
int measure_probe(struct call *call);

/* requests.c */
int measure_start(struct call *call);
int measure_peek(struct call *call);
int measure_cancel(struct call *call);
int measure_free_request(struct call *call);

/* completion.c */
int measure_completion(struct call *call);

/* collectives.c */
int measure_collective(struct call *call);

/* creation.c */
int measure_creation(struct call *call);
int measure_release(struct call *call);

/* transfers.c */
int measure_plain(struct call *call);
int measure_access(struct call *call);
int measure_read(struct call *call);
int measure_write(struct call *call);

#endif
