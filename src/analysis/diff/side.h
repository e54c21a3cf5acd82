/* One of the two launches of a comparison, summed over its selected ranks. */
#ifndef RANKPROF_ANALYSIS_DIFF_SIDE_H
#define RANKPROF_ANALYSIS_DIFF_SIDE_H

#include "analysis/analysis.h"
#include "analysis/diff/amount.h"

enum {
    OLD,
    NEW,
    SIDES
};

/* What is summed besides functions. */
enum detail {
    DETAIL_NONE,
    DETAIL_LINES, /* by the index of a place, which can have NO_LINE set */
    DETAIL_PATHS, /* by the index of a path, without its callees */
};

/* There is none of the user's code on the path, so only the place's function counts. */
#define NO_LINE (UINT32_C(1) << 31)

DEFINE_MAP(amounts, uint32_t, struct amount);
DEFINE_MAP(path_set, const char *, bool);
DEFINE_VECTOR(numbers, double);

struct side {
    struct profile profile;
    struct sources sources;
    enum detail detail;
    struct amounts functions, details;
    struct amount all;
    struct numbers rank_compute_s; /* by rank */
    struct path_set programs;      /* the paths of the executables, interned in the code's texts */
    uint64_t failed_ranks;         /* that exited with a status other than 0 */
    bool has_io, has_heap;         /* was recorded with those probes */
    bool outlasts_window;          /* a rank ran on after the end of --time */
};

/* `launch`, `selection` and `folders` must outlive it. Call side_deinit after a failure too. */
MUST_USE struct error *side_open(struct side *side, const struct launch *launch,
                                 const struct selection *selection,
                                 const struct text_vector *folders, enum detail detail);
void side_deinit(struct side *side);

/* For each slice of its profile. */
MUST_USE struct error *side_add(struct side *side, const struct slice *slice);
MUST_USE struct error *side_conclude(struct side *side);

static inline const struct code *side_code(const struct side *side)
{
    return &side->profile.code;
}

static inline double side_ranks(const struct side *side)
{
    return (double)side->profile.quality.ranks_read;
}

/* These stand-ins and the probes tell of the machine and the recorder, not of the program. */
static inline bool function_is_untested(const struct code *code, uint32_t function)
{
    const struct module *module = code_module(code, function);
    return function == PATH_RUNQUEUE || function == PATH_UNSAMPLED || (module && module->probe);
}

bool side_is_program(const struct side *side, const struct module *module);

/* Whether it ran that very build of another launch's module. */
bool side_has_build(const struct side *side, const struct module *module);

#endif
