/* What the files of this folder share. Not for use outside it, but in tests. */
#ifndef RANKPROF_REMARKS_READERS_H
#define RANKPROF_REMARKS_READERS_H

#include "remarks/remarks.h"

#define GCC_SUFFIX ".opt-record.json.gz"
#define CLANG_SUFFIX ".opt.yaml"

/* Inflated. A Fortran file of 2,000 lines makes about 50 MiB. */
#define LARGEST_RECORD (512 * MIB)

#define DAMAGED "is damaged; compile and run again"

/* Both add to a record. Paths in the file count from `folder`. They fail if it is damaged. */
MUST_USE struct error *gcc_record_read(struct record *record, const char *path, const char *folder);
MUST_USE struct error *clang_record_read(struct record *record, const char *path,
                                         const char *folder);

/* Copies the strings. A remark without a place is left out. */
MUST_USE struct error *record_add(struct record *record, const char *folder,
                                  struct compiler_remark remark);

/* Sets `*text` to a remark's words for a compiler's reason, which can be "" or concern another
 * line than the remark. `line` is that one, or 0. */
MUST_USE struct error *explain_not_vectorised(char **text, const char *reason, uint32_t line);
MUST_USE struct error *explain_not_inlined(char **text, const char *callee, const char *reason);

/* A file that may be a unit's record. */
struct candidate {
    const char *path;
    uint64_t modified_unix_ns;
    int fit;    /* of its name: the higher, the likelier */
    bool moved; /* found only in one of the query's folders */
};

DEFINE_VECTOR(candidates, struct candidate);

/* The paths are interned in `texts`. Sets `*cut` if it gave up before it had seen all folders. */
MUST_USE struct error *candidates_find(const struct record_query *query, struct text_pool *texts,
                                       struct text_vector *consulted, struct candidates *found,
                                       bool *cut);

static inline bool text_ends_with(const char *text, const char *tail)
{
    size_t length = strlen(text), wanted = strlen(tail);
    return length >= wanted && !strcmp(text + length - wanted, tail);
}

static inline bool compiler_is_gcc(const char *compiler)
{
    return text_starts_with(compiler, "GNU ");
}

#endif
