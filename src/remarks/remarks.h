/*
 * What gcc and clang said of their work on a unit, from the files of -fsave-optimization-record.
 * Errors are for lack of memory only: a record that cannot be used is described by a `problem`.
 */
#ifndef RANKPROF_REMARKS_REMARKS_H
#define RANKPROF_REMARKS_REMARKS_H

#include "base/text.h"

#define REMARKS_FLAG "-fsave-optimization-record"

enum remark_kind {
    REMARK_VECTORISED,
    REMARK_NOT_VECTORISED,
    REMARK_NOT_INLINED,
};

/* Its strings are interned in the record's pool. */
struct compiler_remark {
    const char *file;     /* spelled as the symbolizer does */
    const char *function; /* the symbol that was being compiled, or NULL */
    const char *text;     /* "not vectorised, because ..." */
    uint32_t line;        /* the loop's or the call's */
    enum remark_kind kind;
    const char *tail; /* clang's own spelling of `file`, or NULL */
};

/* Whether it is about the file at `path`. The compiler ran in `folder`. */
bool remark_is_in(const struct compiler_remark *remark, const char *folder, const char *path);

DEFINE_MAP(compiler_remarks, struct compiler_remark, bool);
DEFINE_MAP(function_sizes, const char *, uint64_t);

/* All zeroes is an empty one. */
struct record {
    const char *path;                /* NULL if none was read */
    const char *problem;             /* why one that was found is of no use, or NULL */
    bool vouched;                    /* it is newer than the build, but in one of the folders */
    struct compiler_remarks remarks; /* once each, in the compiler's order */
    struct function_sizes sizes;     /* clang's: instructions without padding, by symbol */
    struct text_pool texts;
};

void record_deinit(struct record *record);

/* A function as it ran. */
struct record_witness {
    const char *symbol;
    uint64_t instructions; /* without padding; 0 if not known */
};

/* One compilation, as the binary that ran describes it. */
struct record_query {
    const char *source, *folder, *compiler; /* of the unit */
    const char *binary;
    uint64_t built_unix_ns;
    uint64_t edited_unix_ns;           /* the source's last change before that, or 0 */
    struct record_witness witness;     /* one of the unit's functions, or zeroes */
    const struct text_vector *folders; /* of --source-dir */
};

/* Fills an empty record with that of the very build. `consulted` gains what was looked at. */
MUST_USE struct error *record_find(const struct record_query *query, struct text_vector *consulted,
                                   struct record *record);

#endif
