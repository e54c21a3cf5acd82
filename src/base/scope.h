/* Scope guards: release a local variable on every way out of its block. Initialise it at once. */
#ifndef RANKPROF_BASE_SCOPE_H
#define RANKPROF_BASE_SCOPE_H

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

/* AUTO(rank) struct rank rank = {0};  calls rank_deinit(&rank). */
#define AUTO(type) __attribute__((cleanup(type##_deinit)))

#define AUTO_FREE __attribute__((cleanup(scope_free)))
#define AUTO_CLOSE __attribute__((cleanup(scope_close)))
#define AUTO_FCLOSE __attribute__((cleanup(scope_fclose)))
#define AUTO_CLOSEDIR __attribute__((cleanup(scope_closedir)))
#define AUTO_ERROR __attribute__((cleanup(scope_error)))

/* Moves a pointer or a descriptor out of its guard. */
#define TAKE(pointer)                                                                              \
    __extension__({                                                                                \
        __typeof__(pointer) taken = (pointer);                                                     \
        (pointer) = NULL;                                                                          \
        taken;                                                                                     \
    })

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void scope_free(void *pointer)
{
    free(*(void **)pointer);
}

static inline void scope_close(int *fd)
{
    if (*fd >= 0)
        close(take_fd(fd));
}

static inline void scope_fclose(FILE **file)
{
    if (*file)
        fclose(*file);
}

static inline void scope_closedir(DIR **dir)
{
    if (*dir)
        closedir(*dir);
}

static inline void scope_error(struct error **error)
{
    error_free(*error);
}

#endif
