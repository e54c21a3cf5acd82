/* What is worked out about the chosen sheet once all ranks are in. */
#ifndef RANKPROF_ANALYSIS_ANNOTATE_STUDY_H
#define RANKPROF_ANALYSIS_ANNOTATE_STUDY_H

#include "analysis/annotate/looks.h"
#include "analysis/annotate/sheet.h"
#include "analysis/loops/catalogue.h"

/* What the sheet has of one instruction. */
struct step {
    uint32_t site;
    uint32_t spot;    /* NONE if it is another function's */
    uint32_t station; /* NONE if it took no time */
};

DEFINE_VECTOR(steps, struct step);

/* A routine that holds some of the function: its own, a region's, or one that it was inlined in. */
struct host {
    const struct routine *routine;
    uint32_t module, function;
    struct steps steps; /* by instruction */
};

DEFINE_VECTOR(hosts, struct host);

/* A loop of a host's machine code. */
struct ring {
    const struct version *version;
    uint32_t host, loop;
    double seconds;        /* in it, in the loops in it, and in what they call */
    double all_s;          /* of the source's loop, if that is hot and this one speaks for it */
    bool own, hot, summed; /* the first is false for a loop of another function */
    bool nests;            /* it holds a loop that starts on another line */
    struct spot_key first; /* its file is NULL if it has no lines */
    uint32_t last_line;
};

DEFINE_VECTOR(rings, struct ring);

struct row {
    struct looks looks;
    struct tally_cells time;
    double self_s, library_s, callee_s, line, depth, skid_s, skid_line;
    double vector_bits, flops, accesses, flops_per_access;
    const char *kind, *text, *file, *function, *module, *address, *remarks, *loop, *skid_file;
};

struct draft {
    struct row row;
    const struct spent *spent; /* or NULL */
    uint32_t spot;
    uint32_t parent;  /* the row that explains it, or NONE */
    uint32_t sibling; /* the line before it in the same copy of a function, or NONE */
    bool pinned;      /* people must see it */
};

DEFINE_VECTOR(drafts, struct draft);

/* The rows of a hot loop. */
struct bracket {
    uint32_t first, last;
    bool innermost;
};

DEFINE_VECTOR(brackets, struct bracket);

/* Start with the first six members, and zeroes. */
struct study {
    struct analysis *analysis;
    struct code *code;
    struct subjects *subjects;
    uint32_t index;
    struct sheet *sheet;
    struct table *table;

    const char *file; /* the function's own, or NULL; with its extent there */
    uint32_t first_line, last_line;
    struct u32_vector by_time; /* the hottest stations that have a site, in that order */
    struct hosts hosts;        /* the hottest first */
    struct catalogue catalogue;
    struct rings rings; /* by the catalogue's versions */
    struct source_doubts doubts;
    struct drafts drafts;
    struct brackets brackets;
    bool ratios; /* some note gives one */
};

/* The steps, in their order. */
MUST_USE struct error *study_code(struct study *study);
MUST_USE struct error *study_loops(struct study *study);
void study_skid(struct study *study);
MUST_USE struct error *study_extent(struct study *study);
MUST_USE struct error *study_remarks(struct study *study);
MUST_USE struct error *study_draft_lines(struct study *study);
MUST_USE struct error *study_draft_instructions(struct study *study); /* in place of the last */
MUST_USE struct error *study_leave_out_cold(struct study *study);
void study_draw_brackets(struct study *study);

/* A line with its indentation; NULL if it cannot be had, or is not what ran. */
MUST_USE struct error *study_text(struct study *study, uint32_t spot, const char **text);

/* Adds a row about a spot, with no text. `spent` can be NULL. */
MUST_USE struct error *study_add_draft(struct study *study, uint32_t spot,
                                       const struct spent *spent, struct draft **draft);

/* Gives a row those of its spot. */
MUST_USE struct error *study_add_remarks(struct study *study, struct draft *draft);

/* Appends a line to `*notes`, which can be NULL. */
MUST_USE PRINTF_LIKE(3, 4) struct error *study_note(struct study *study, const char **notes,
                                                    const char *format, ...);

/* Gives a row the cells of its loop, and the same in words. */
MUST_USE struct error *ring_fill(struct study *study, const struct ring *ring, struct row *row);
MUST_USE struct error *ring_describe(struct study *study, const struct ring *ring, double seconds,
                                     const char **notes);

MUST_USE struct error *skid_describe(struct study *study, const struct station *station,
                                     double seconds, struct draft *draft);

/* An instruction's; NULL if it took no time. */
static inline struct station *step_station(const struct study *study, struct step step)
{
    return step.station == NONE ? NULL : &study->sheet->stations.items[step.station].value;
}

static inline double step_seconds(const struct study *study, struct step step)
{
    return step.station == NONE ? 0 : spent_seconds(&step_station(study, step)->spent);
}

#endif
