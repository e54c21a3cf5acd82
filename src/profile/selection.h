/* The part of a run that the user asked about. All zeroes selects everything. */
#ifndef RANKPROF_PROFILE_SELECTION_H
#define RANKPROF_PROFILE_SELECTION_H

#include "base/text.h"

struct span {
    uint32_t first, last;
};

DEFINE_VECTOR(spans, struct span);

/* Appends a list such as "0,4-7". */
MUST_USE struct error *spans_parse(struct spans *spans, const char *text);

/* Appends a number that is not below any added before. */
MUST_USE struct error *spans_add(struct spans *spans, uint32_t number);

uint64_t spans_size(const struct spans *spans);

/* An empty list admits every number. */
bool spans_admit(const struct spans *spans, uint32_t number);

/* Sets `*text` as text_set does. After `limit` spans, "..." stands for the rest. */
MUST_USE struct error *spans_format(const struct spans *spans, size_t limit, char **text);

/* The same for a sentence: "rank 3", "ranks 0-2,5", or "512 ranks (1,3,5,7,...)". */
MUST_USE struct error *spans_name_ranks(const struct spans *spans, char **text);

/* Seconds. `to` may be infinite. */
struct window {
    double from, to;
};

/* "FROM:TO", where either may be left out. */
MUST_USE struct error *window_parse(struct window *window, const char *text);

struct selection {
    struct spans ranks, threads;
    bool timed;
    struct window window; /* counted from the start of the launch's first rank */
    const char *region;   /* the name of one, which is borrowed; or NULL */
    bool unfold_mpi;
    struct text_vector user_code; /* prefixes of source paths; none for the usual rule */
};

void selection_deinit(struct selection *selection);

#endif
