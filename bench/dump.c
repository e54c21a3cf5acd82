/*
 * dump RANK_FILE: prints the timer samples with their raw frames, which prof-report never shows.
 *
 *     module ID PATH                     numbered from 0; the id is "-" if there is none
 *     thread TID PROGRAM
 *     stack SAMPLES MODULE:ADDRESS...    of the thread above, leaf first; "?" is an unknown frame
 */
#include <inttypes.h>

#include "base/scope.h"
#include "format/reader.h"

static void print_stack(const struct rank *rank, const struct rank_weight *weight)
{
    printf("stack %" PRIu64, weight->samples);
    for (uint32_t at = weight->node; at != RANK_ROOT_NODE; at = rank->nodes.items[at].parent) {
        uint32_t index = rank->nodes.items[at].frame;
        const struct rank_frame *frame = &rank->frames.items[index];
        if (index == RANK_UNKNOWN_FRAME)
            printf(" ?");
        else
            printf(" %" PRIu32 ":%" PRIx64, frame->module, frame->address);
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    AUTO(rank) struct rank rank = {0};
    AUTO_ERROR struct error *error = argc == 2 ? rank_read(argv[1], RANK_READ_TOTALS, &rank)
                                               : error_new("usage: dump RANK_FILE");
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        return 1;
    }

    vector_for_each (module, &rank.modules)
        printf("module %s %s\n", *module->id ? module->id : "-", module->path);
    vector_for_each (thread, &rank.threads) {
        printf("thread %" PRIu64 " %s\n", thread->tid, thread->program);
        vector_for_each (weight, &thread->weights)
            if (weight->metric != RANK_BLOCKED)
                print_stack(&rank, weight);
    }
    return fflush(stdout) != 0;
}
