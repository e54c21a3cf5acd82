/*
 * Module + address -> the routine around it, through objdump. What it returns lives as long as the
 * disassembler. Not thread-safe. Errors are for lack of memory only.
 */
#ifndef RANKPROF_MACHINE_DISASSEMBLER_H
#define RANKPROF_MACHINE_DISASSEMBLER_H

#include "machine/routine.h"
#include "symbols/symbols.h"

struct disassembler;

/* `symbolizer` must outlive it. Nothing is read or run before the first request. */
MUST_USE struct error *disassembler_create(struct symbolizer *symbolizer,
                                           struct disassembler **disassembler);
/* Accepts NULL. */
void disassembler_destroy(struct disassembler *disassembler);

/* Makes a new disassembler answer from `listings` alone, which must outlive it and not change. */
void disassembler_use_listings(struct disassembler *disassembler, const struct listings *listings);

/* Announces a look-up, so that one run of objdump can serve many. `bytes` can be NULL; it gets the
 * size of the code that this adds to the work, which is 0 for a piece that is known already. */
MUST_USE struct error *disassembler_request(struct disassembler *disassembler,
                                            struct symbol_module *module, uint64_t address,
                                            size_t *bytes);

/* `*routine` is NULL if the code cannot be had. `problem` can be NULL; it then gets the cause and
 * the fix, as a sentence without a full stop, and else NULL. */
MUST_USE struct error *disassembler_find(struct disassembler *disassembler,
                                         struct symbol_module *module, uint64_t address,
                                         const struct routine **routine, const char **problem);

/* Every path at which objdump was sought so far, found or not. */
const struct text_vector *disassembler_consulted(const struct disassembler *disassembler);

#endif
