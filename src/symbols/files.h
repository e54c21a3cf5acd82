/*
 * Finds the files of one build, on this machine only. Each search sets `*found` to a mapped file
 * that the caller gives to elf_end, or to NULL. No descriptor stays open. It adds the paths that
 * it looked at to the list `tried`.
 */
#ifndef RANKPROF_SYMBOLS_FILES_H
#define RANKPROF_SYMBOLS_FILES_H

#include <elfutils/libdw.h>
#include <sys/stat.h>

#include "base/text.h"

/* When a file was last written. */
static inline uint64_t files_time(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * SECOND + (uint64_t)status->st_mtim.tv_nsec;
}

/* The binary with that id: its copy in the archive, or else `path`, or else a copy under
 * RANKPROF_DEBUG_DIRS. `*built` is the time of the newer of the first two, or 0. */
MUST_USE struct error *files_find_build(const char *archive, const char *path, const char *id,
                                        struct text_vector *tried, Elf **found, uint64_t *built);

/* Its separate debug file, by id or by the link in `build`, which may be NULL. `path` is where the
 * binary lay when it ran. The file's own path replaces `*found_path`. */
MUST_USE struct error *files_find_debug(Elf *build, const char *path, const char *id,
                                        struct text_vector *tried, Elf **found, char **found_path);

/* The file to which dwz moved what `dwarf`, read from `path`, shares with others. */
MUST_USE struct error *files_find_shared(Dwarf *dwarf, const char *path, struct text_vector *tried,
                                         Elf **found);

#endif
