/* The source that a page includes: the lines that matter most, then whole functions. */
#ifndef RANKPROF_PAGE_EXCERPTS_H
#define RANKPROF_PAGE_EXCERPTS_H

#include "page/values.h"
#include "profile/sources.h"

/* By a source's path: that of the oldest module with code from it. */
DEFINE_MAP(build_dates, const char *, uint64_t);

MUST_USE struct error *excerpts_date(struct build_dates *dates, struct text_pool *paths,
                                     const struct code *code);

struct excerpt {
    uint64_t built_unix_ns;
    struct u32_vector taken; /* a flag for each line */
    bool wanted;
};

/* Some lines. Of a function, `last` is the last that is known to be in it. */
struct wish {
    uint32_t file, first, last;
    bool function;
    double weight;
};

DEFINE_MAP(excerpt_files, const char *, struct excerpt);
DEFINE_VECTOR(wishes, struct wish);

/* Start with the first three, and zeroes. `paths` must last as long as the sources. */
struct excerpts {
    const struct build_dates *dates;
    struct sources *sources;
    struct text_pool *paths;
    struct excerpt_files files;
    struct wishes wishes;
    size_t lines, files_with_text; /* that were written */
};

void excerpts_deinit(struct excerpts *excerpts);

/* The file's index in the page. */
MUST_USE struct error *excerpts_file(struct excerpts *excerpts, const char *path, uint32_t *index);

/* Wishes for the lines that the rows of the page's tables name, before all else. */
MUST_USE struct error *excerpts_follow(struct excerpts *excerpts, json_t *tables);

/* Sets the page's files, with about that many bytes of text. */
MUST_USE struct error *excerpts_write(struct excerpts *excerpts, double bytes, json_t **page);

#endif
