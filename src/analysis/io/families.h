/* Files whose paths differ only in their numbers, as those of each rank or step do. */
#ifndef RANKPROF_ANALYSIS_IO_FAMILIES_H
#define RANKPROF_ANALYSIS_IO_FAMILIES_H

#include "base/text.h"

/* All zeroes is an empty one. */
struct file_family {
    char *first;     /* path */
    uint64_t varied; /* a bit for each number in it; the last stands for all later ones */
};

static inline uint64_t path_key(const char *path)
{
    return hash_bytes(path, strlen(path));
}

/* The same for all members of a family. */
uint64_t family_key(const char *path);

MUST_USE struct error *family_add(struct file_family *family, const char *path);
void family_deinit(struct file_family *family);

/* With a star for each number that varies. Sets `*text` as text_set does. */
MUST_USE struct error *family_describe(const struct file_family *family, char **text);

#endif
