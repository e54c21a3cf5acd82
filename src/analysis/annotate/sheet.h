/*
 * One function's time, by line and by address. A second belongs to the innermost activation of the
 * function on its call path, and there to the innermost line of the user's that was inlined.
 */
#ifndef RANKPROF_ANALYSIS_ANNOTATE_SHEET_H
#define RANKPROF_ANALYSIS_ANNOTATE_SHEET_H

#include "analysis/portions.h"

#define NONE UINT32_MAX

/* All zeroes is none. */
struct spent {
    struct tally time; /* self_s and library_s */
    struct portion portion;
    double self_s, library_s, callee_s, samples;
};

static inline double spent_seconds(const struct spent *spent)
{
    return spent->time.seconds + spent->callee_s;
}

/* A line of the function, or one that was inlined at the spot `outer`. */
struct spot_key {
    const char *file;
    uint32_t line, outer;
};

struct spot {
    uint32_t function, depth;
    struct spent spent;
    double skid_s;
    uint32_t skid_from;  /* the station with most of that */
    const char *remarks; /* a line each, or NULL */
};

/* An address in the function that was sampled, or that called what was. */
struct station_key {
    uint32_t site;  /* NO_SITE if no frame tells */
    uint32_t place; /* the function's there */
};

struct station {
    uint32_t spot, place; /* that its time goes to */
    struct spent spent;
    bool listed; /* among the instructions */
    /* NULL, or the slow thing on another line that runs just before it. */
    const char *skid_cause;
    struct place skid_place;
};

DEFINE_MAP(spots, struct spot_key, struct spot);
DEFINE_MAP(stations, struct station_key, struct station);

/* What a function shares with its OpenMP regions and the other instances of its template. */
struct definition {
    const char *name, *file;
    uint32_t line;
    uint32_t function; /* only where there is no file */
};

struct sheet {
    uint32_t function; /* the one to name it by */
    bool instances;    /* of a template, more than one */
    double total_s;
    struct spots spots;
    struct stations stations;
};

DEFINE_MAP(sheets, struct definition, struct sheet);

/* The functions that the argument may mean. Which one it does is known only after the last rank. */
struct subjects {
    struct sheets sheets;
    struct u32_vector by_function; /* 0 if not judged yet, or NONE, or its sheet's index plus 1 */
    struct text_pool texts;
};

void subjects_deinit(struct subjects *subjects);

/* `*index` is the sheet of a place's function, or NONE. */
MUST_USE struct error *subjects_find(struct subjects *subjects, const struct code *code,
                                     const char *wanted, uint32_t place, uint32_t *index);

/* Fails, with advice, unless the argument means one of them. */
MUST_USE struct error *subjects_choose(const struct subjects *subjects,
                                       const struct analysis *analysis, uint32_t *index);

/* The error for a FILE:LINE that is in no function that ran. */
MUST_USE NEVER_NULL struct error *subjects_no_such_line(const char *wanted);

/* Finds or adds the spot that some places lead to: the function's, and those inlined there.
 * `*place` gets the last of them that counts. */
MUST_USE struct error *sheet_spot(struct sheet *sheet, const struct code *code,
                                  const uint32_t *places, size_t count, uint32_t *spot,
                                  uint32_t *place);

static inline const struct spot_key *spot_key(const struct sheet *sheet, uint32_t spot)
{
    return &sheet->spots.items[spot].key;
}

static inline struct spot *spot_at(const struct sheet *sheet, uint32_t spot)
{
    return &sheet->spots.items[spot].value;
}

/* A sheet's innermost step on a path. A path's list ends with one whose sheet is NONE. */
struct anchor {
    uint32_t sheet, place;
};

DEFINE_VECTOR(anchors, struct anchor);

/* All zeroes is the start. */
struct gathering {
    struct subjects subjects;
    struct anchors anchors;
    struct u32_vector by_path;             /* where its anchors start, plus 1; or 0 */
    struct u32_vector by_frame, by_module; /* of the rank at hand: the code's index plus 1, or 0 */
    struct coverage coverage;
};

void gathering_deinit(struct gathering *gathering);
MUST_USE struct error *gathering_add(struct gathering *gathering, const struct analysis *analysis,
                                     const struct slice *slice);

#endif
