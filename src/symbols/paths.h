/* One spelling for each source file. */
#ifndef RANKPROF_SYMBOLS_PATHS_H
#define RANKPROF_SYMBOLS_PATHS_H

#include "base/error.h"

/* Replaces `*path` by `file` as seen from the build's `folder`, which may be NULL, without "." and
 * ".." where they can go. It looks at no file: the sources may be on another machine. */
MUST_USE struct error *source_path_set(char **path, const char *folder, const char *file);

#endif
