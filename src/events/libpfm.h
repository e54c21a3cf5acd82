/* The names that libpfm4 knows. It is loaded at the first call here. Not thread-safe. */
#ifndef RANKPROF_EVENTS_LIBPFM_H
#define RANKPROF_EVENTS_LIBPFM_H

#include <stdbool.h>
#include <stdint.h>

#include "events/spelling.h"

enum libpfm_verdict {
    LIBPFM_UNKNOWN,
    LIBPFM_ENCODED,
    LIBPFM_ELSEWHERE, /* a name for another CPU */
    LIBPFM_UNCORE,    /* counted for a whole socket, here or elsewhere */
};

struct libpfm_answer {
    enum libpfm_verdict verdict;
    bool knows_cpu; /* it has a table for this machine's cores */
    uint32_t type;
    uint64_t config, config1, config2;
    bool user, kernel;
};

/* `name` is shorter than EVENT_NAME_SIZE. A known event with wrong unit masks or modifiers is an
 * error. For an unknown one, its tables' names are offered to `spelling`. */
MUST_USE struct error *libpfm_look_up(const char *name, struct libpfm_answer *answer,
                                      struct spelling *spelling);

/* An event of this machine's cores, with one of its unit masks if it has any. */
struct libpfm_name {
    const char *name; /* as -e takes it */
    const char *description;
    const char *mask_description; /* or "" */
};

/* Stops at the first error. The name lasts for the call only. */
MUST_USE struct error *libpfm_for_each(struct error *(*visit)(const struct libpfm_name *, void *),
                                       void *context);

#endif
