/*
 * The OpenMP probe, as the rest of the probe and its own two halves see it.
 *
 * The report counts a function whose name starts with openmp_ as a part of the runtime. So those
 * that also run in programs without OpenMP have other names.
 */
#ifndef RANKPROF_PROBE_OPENMP_H
#define RANKPROF_PROBE_OPENMP_H

#include "probe/functions.h"
#include "probe/openmp_shared.h"

/* NULL if there is no recorder, or it wants no OpenMP. */
extern INTERNAL struct openmp_header *openmp_header;

/* Finds the recorder's memory, if that is still to do. Returns whether it is there. */
bool runtime_attach(void);

/* Prepares for the regions of the runtime that holds this address. */
void runtime_adopt(void *runtime);

bool runtime_is_wrapped(const char *name);

/* What belongs in a slot for that name, which leads to `function`; NULL to leave it as it is. */
void *runtime_wrapper_for(const char *name, void *function);

/* Looks in a library that the program has opened for an OMPT tool, which then has precedence. */
void runtime_look_for_tool(void *opened);

/* OMPT does not tell a region's function, and at times not its caller. So the wrappers note them on
 * the way to LLVM's runtime. */
struct region_note {
    word caller, body;
};
extern INTERNAL _Thread_local struct region_note openmp_note
    __attribute__((tls_model("initial-exec")));

#endif
