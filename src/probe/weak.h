#ifndef RANKPROF_PROBE_WEAK_H
#define RANKPROF_PROBE_WEAK_H

/* A program may test a weak reference to learn whether MPI, or a newer part of it, is there. This
 * sets those back to NULL that only the probe satisfies, in the modules that are loaded now. */
void weak_references_restore(void);

#endif
