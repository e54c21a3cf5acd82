/* Two launches, compared. */
#ifndef RANKPROF_ANALYSIS_DIFF_COMPARISON_H
#define RANKPROF_ANALYSIS_DIFF_COMPARISON_H

#include "analysis/diff/noise.h"
#include "analysis/diff/pairing.h"

enum comparing {
    COMPARING_FUNCTIONS,
    COMPARING_LINES,
    COMPARING_STRONG_SCALING,
    COMPARING_WEAK_SCALING,
};

enum gate {
    GATE_NONE,
    GATE_PASSED,
    GATE_FAILED,
    GATE_UNDECIDED,
};

/* Start with the first four members, and zeroes. Then open, fill and conclude both sides. */
struct comparison {
    enum comparing what;
    double fail_above; /* percent, or NAN */
    bool at_a_glance;  /* see struct question */
    size_t top;        /* rows that will be shown; 0 for all */

    struct side sides[SIDES];
    struct pairing pairing;
    struct changes functions; /* by pair */
    struct noise noise;
    bool same_layout, same_program, flags_differ, load_differs;

    /* The part of the old launch's time that the new one lost beyond noise, negative for a gain.
     * With scaling, the part of the larger launch's. */
    double slowdown;
    double efficiency; /* of scaling, by wall time; else NAN */
    enum gate gate;
    char *gate_reason; /* a sentence without a full stop, or NULL */
};

void comparison_deinit(struct comparison *comparison);

static inline enum detail comparison_detail(const struct comparison *comparison)
{
    return comparison->what == COMPARING_FUNCTIONS ? DETAIL_NONE
           : comparison->what == COMPARING_LINES   ? DETAIL_LINES
                                                   : DETAIL_PATHS;
}

static inline bool comparison_is_of_scaling(const struct comparison *comparison)
{
    return comparison_detail(comparison) == DETAIL_PATHS;
}

/* Fills two empty tables: the rows, and one row on the whole. The comparison must outlive them.
 * All warnings end up in the new launch's quality. */
MUST_USE struct error *comparison_tabulate(struct comparison *comparison, struct table *rows,
                                           struct table *overall);

/* For people: adds a section that says which launches they are. */
MUST_USE struct error *headline_name_launches(const struct comparison *comparison,
                                              struct table *rows);

/* The rest are its steps. */

MUST_USE PRINTF_LIKE(2, 3) struct error *comparison_warn(struct comparison *comparison,
                                                         const char *format, ...);

/* conditions.c: warns of what differed besides the code, and sets the flags and the drift. */
MUST_USE struct error *conditions_compare(struct comparison *comparison);

/* Why the two cannot be taken to have done the same work; or NULL. */
const char *comparison_cut_short(const struct comparison *comparison);

/* rows.c */
MUST_USE struct error *rows_of_functions(struct comparison *comparison, struct table *table);
MUST_USE struct error *rows_of_lines(struct comparison *comparison, struct table *table);

/* scaling.c: also sets `slowdown`, `efficiency` and the headline. */
MUST_USE struct error *scaling_tabulate(struct comparison *comparison, struct table *table);

/* headline.c */
MUST_USE struct error *headline_write(const struct comparison *comparison, struct table *table);
MUST_USE struct error *headline_decline(const struct comparison *comparison, struct table *table);

/* gate.c */
MUST_USE struct error *gate_decide(struct comparison *comparison);

static inline double comparison_wall_ratio(const struct comparison *comparison)
{
    return comparison->sides[NEW].profile.wall_s / comparison->sides[OLD].profile.wall_s;
}

#endif
