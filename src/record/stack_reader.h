/*
 * The call paths of one thread. Frames beyond a sample's stack copy are read from the running
 * program a moment later, so this decides which of them to believe, and what the thread's sampler
 * should do about the rest.
 */
#ifndef RANKPROF_RECORD_STACK_READER_H
#define RANKPROF_RECORD_STACK_READER_H

#include "record/address_space.h"
#include "record/live_memory.h"
#include "record/perf_record.h"
#include "unwind/walk.h"

/* What late readings of one stack address have found. */
struct slot_history {
    uint64_t word;
    uint64_t round;  /* of the last reading */
    uint32_t streak; /* readings in a row that agreed */
    bool changed;    /* ever */
};
DEFINE_MAP(slot_histories, uint64_t, struct slot_history);

struct stack_reader {
    pid_t tid;
    struct address_space *space;
    struct live_memory *memory;
    struct shortcuts *shortcuts;
    struct arch_cpu cpu;
    struct slot_histories slots;
    bool met_unmapped; /* the last walk came to an address in no known mapping */

    size_t copy_size; /* that it wants samples to have */
    bool eager;       /* wants to be woken for every sample */
    unsigned doubt; /* rises with each sample that no copy can settle, and falls with the others */

    /* Copying stalls the thread, so the copy shrinks to what a stretch of samples needed. */
    size_t needed;
    unsigned stretch, stretch_left;
};

void stack_reader_init(struct stack_reader *reader, pid_t tid, struct address_space *space,
                       struct live_memory *memory, struct shortcuts *shortcuts);
void stack_reader_deinit(struct stack_reader *reader);

/* The sample is `age_ns` old, and its ring has room for copies of `max_copy` bytes. */
MUST_USE struct error *stack_reader_sample(struct stack_reader *reader, const struct sample *sample,
                                           uint64_t age_ns, size_t max_copy, struct walk *walk);

/* The caller must check afterwards that the thread slept all along. */
void stack_reader_blocked(struct stack_reader *reader, uint64_t sp, uint64_t pc, struct walk *walk);

#endif
