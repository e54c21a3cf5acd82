/* Fills one packed file from a launch. Its ranks must be added in order. */
#ifndef RANKPROF_PACKER_PACKER_H
#define RANKPROF_PACKER_PACKER_H

#include <signal.h>

#include "machine/disassembler.h"
#include "pack/writer.h"
#include "profile/launch.h"

struct packing {
    const struct launch *launch; /* in a folder */
    const char *path;
    const struct text_vector *source_folders;
    bool without_code, without_traces;
    const volatile sig_atomic_t *stop; /* once it is not 0, the work fails and is removed */
    /* Called by one thread at a time, with a count of rank files. */
    void (*progress)(void *context, size_t done, size_t all);
    void *context;
};

/* What went into a finished file. */
struct receipt {
    uint64_t size, trace_bytes;
    size_t ranks, unreadable_ranks, source_files, source_lines, listings;
    size_t traces, traces_left_out;
    unsigned processes;
    struct text_vector warnings;
};

static inline void receipt_deinit(struct receipt *receipt)
{
    text_list_deinit(&receipt->warnings);
}

/* All zeroes is one that was never started. */
struct packer {
    const struct packing *packing;
    unsigned threads;
    struct pack_writer writer;
    struct symbolizer *symbolizer;
    struct disassembler *disassembler;
    const char *code_problem; /* why the hottest code that is missing could not be read, or NULL */
    int pulse_fd;             /* a file to touch as a sign of life, or -1 */
    uint64_t pulse_due_ns;
};

/* `sharers` is how many processes on this host may be at it. Call packer_deinit in any case. */
MUST_USE struct error *packer_init(struct packer *packer, const struct packing *packing,
                                   const char *path, unsigned sharers);
void packer_deinit(struct packer *packer);

/* To be called often, by one thread at a time. Fails if the work is to stop. */
MUST_USE struct error *packer_pulse(struct packer *packer);

/* ranks.c: copies the launch's rank files from index `first` up to `end`, and names their code. */
MUST_USE struct error *packer_add_ranks(struct packer *packer, size_t first, size_t end);

/* traces.c: sets the size of a rank's trace as it is now, and unless traces are left out, what it
 * names. Thread-safe. */
MUST_USE struct error *packing_survey_trace(const struct packing *packing, struct pack_trace *entry,
                                            struct rank *names);

/* Copies that much of each trace, straight from the launch's folder: parts hold only the sizes. */
MUST_USE struct error *packer_add_traces(struct packer *packer);

/* An address on a sampled stack. Its heat only orders it among the others. */
struct hot_spot {
    struct symbol_module *module;
    uint64_t address;
    double heat;
};

DEFINE_VECTOR(hot_spots, struct hot_spot);

/* hot_code.c: adds the instructions around the hottest of the spots, which it uses up. */
MUST_USE struct error *packer_add_code(struct packer *packer, struct hot_spots *spots);

/* Takes over the ranks, names and code of a file that another process packed. */
MUST_USE struct error *packer_add_part(struct packer *packer, const char *path);

/* hot_source.c: adds the source lines that the names refer to, and warns of those that it lacks. */
MUST_USE struct error *packer_add_sources(struct packer *packer, struct text_vector *warnings);

/* Adds the sources and traces, and completes the file and the receipt. */
MUST_USE struct error *packer_finish(struct packer *packer, uint64_t stamp,
                                     struct receipt *receipt);

#endif
