/* The code for each shape of function. */
#ifndef RANKPROF_PROBE_SHAPES_H
#define RANKPROF_PROBE_SHAPES_H

#include "probe/engine.h"

/* lifetime.c */
measure_function measure_init;
measure_function measure_session;
measure_function measure_finalize;
measure_function measure_control;

/* messages.c */
measure_function measure_message;
measure_function measure_probe;

/* requests.c */
measure_function measure_start;
measure_function measure_peek;
measure_function measure_cancel;
measure_function measure_free_request;

/* completion.c */
measure_function measure_completion;

/* collectives.c */
measure_function measure_collective;

/* creation.c */
measure_function measure_creation;
measure_function measure_release;

/* transfers.c */
measure_function measure_plain;
measure_function measure_access;
measure_function measure_read;
measure_function measure_write;

#endif
