/* The text of source lines, read when the report is made. */
#ifndef RANKPROF_PROFILE_SOURCES_H
#define RANKPROF_PROFILE_SOURCES_H

#include "pack/reader.h"

struct source_file {
    struct buffer text;        /* with a NUL after each line */
    struct u32_vector lines;   /* where each starts; none if the file was not found */
    struct u32_vector numbers; /* of `lines`, if those are only the ones that were packed */
    uint64_t modified_unix_ns;
    bool moved; /* found in one of `folders` */
};

DEFINE_MAP(source_files, const char *, struct source_file);

/* Start with `folders`, which are searched before the recorded path or the pack, and zeroes. */
struct sources {
    const struct text_vector *folders;
    const struct pack *pack; /* which stands in for the recorded paths, or NULL */
    struct source_files files;
    struct text_vector consulted; /* every path that was tried, found or not */
};

void sources_deinit(struct sources *sources);

/* `path` is interned. The file is valid until the next call, and its lines until sources_deinit. */
MUST_USE struct error *sources_find(struct sources *sources, const char *path,
                                    const struct source_file **file);

/* Without the space around it, in whatever encoding it has; NULL if there is no such line. */
const char *source_file_line(const struct source_file *file, uint32_t line);

/* The same with the space before it. */
const char *source_file_indented(const struct source_file *file, uint32_t line);

enum source_state {
    SOURCE_SOUND,
    SOURCE_NEWER,   /* but in one of `folders`: a copy always is, and the user vouches for it */
    SOURCE_CHANGED, /* since the build */
    SOURCE_ABSENT,
    SOURCE_STATE_COUNT,
};

enum source_state source_file_state(const struct source_file *file, uint64_t built_unix_ns);

/* Whether its text may stand beside numbers. */
static inline bool source_is_shown(enum source_state state)
{
    return state <= SOURCE_NEWER;
}

/* The files that one warning is about. */
struct source_doubt {
    const char *file;
    bool several;
};

/* All zeroes is none. */
struct source_doubts {
    struct source_doubt by_state[SOURCE_STATE_COUNT];
};

/* `path` is interned. */
void source_doubt_add(struct source_doubt *doubt, const char *path);

struct quality;
MUST_USE struct error *source_doubts_warn(const struct source_doubts *doubts,
                                          struct quality *quality);

#endif
