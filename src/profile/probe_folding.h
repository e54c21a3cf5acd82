/*
 * The work of the I/O probe, of the heap probe and of named regions is one function each, whatever
 * their code is called. The call that a probe passes on stays below it.
 *
 *     build > malloc_drawn > watch_note > syscall    build > [rankprof heap probe]
 *     build > malloc_drawn > malloc                  build > [rankprof heap probe] > malloc
 */
#ifndef RANKPROF_PROFILE_PROBE_FOLDING_H
#define RANKPROF_PROFILE_PROBE_FOLDING_H

#include "profile/code.h"

/* The function that is shown in place of that one, or NULL if it is shown itself. */
const struct symbol_function *probe_stand_in(const struct module *module,
                                             const struct symbol_function *symbol);

/* Whether the path ends in a stand-in, and the place is a part of that. */
bool probe_absorbs(const struct code *code, uint32_t path, uint32_t place);

/* Whether the path ends in the I/O or heap probe's own work. */
bool probe_is_counting(const struct code *code, uint32_t path);

#endif
