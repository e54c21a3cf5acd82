/*
 * Every sample and interrupt cuts a polling loop into another event. So the tests of a loop are
 * joined to its last call, which then waits like one that blocks. The others take no time.
 */
#include "analysis/exact/course.h"

#define TIGHT_GAP 400 /* ns; mostly the probe's own time */
#define LONGEST_INTERRUPT (100 * MICROSECOND)
#define LONGEST_PREEMPTION (20 * MILLISECOND) /* only a tight loop shows that it was not work */

struct polling {
    struct traced_call *first; /* NULL for none */
    uint64_t calls_ns;
    bool is_tight;
};

static bool goes_on(const struct polling *loop, const struct traced_call *call)
{
    const uint64_t gap = subtract_or_zero(call->entered, call[-1].left);
    const uint64_t calls_ns = loop->calls_ns + (call->repeats > 1 ? call->left - call->entered : 0);
    if (gap <= TIGHT_GAP)
        return true;
    return gap <= (loop->is_tight ? LONGEST_PREEMPTION : LONGEST_INTERRUPT) &&
           call->entered - loop->first->entered <= 2 * calls_ns;
}

/* Tests of requests that are done already are events each, however tight their loop is. */
static void add_test(struct polling *loop, struct traced_call *call)
{
    const bool follows = loop->first && call->entered <= call[-1].left + TIGHT_GAP;
    loop->first = loop->first ? loop->first : call;
    loop->calls_ns += call->left - (follows ? call[-1].left : call->entered);
    loop->is_tight |= follows || call->repeats > 1;
}

static void close_loop(struct polling *loop, struct traced_call *last)
{
    last->entered = loop->first->entered;
    for (struct traced_call *call = loop->first; call < last; call++)
        call->entered = call->left = last->entered;
    *loop = (struct polling){0};
}

void course_join_polls(const struct course *course, struct strand *strand)
{
    const struct traced_calls *calls = &strand->thread->events.calls;
    const struct links *links = &strand->links;
    struct polling loop = {0};
    for (size_t i = 0, link = 0; i < calls->count; i++) {
        struct traced_call *call = &calls->items[i];
        const enum call_habit habit = course_habit(course, call);
        const bool polls = habit == HABIT_TESTS || habit == HABIT_PEEKS;
        while (link < links->count && links->items[link].moment / 2 < i)
            link++;
        const bool is_vain = polls && (link == links->count || links->items[link].moment / 2 > i);
        if (loop.first && !((polls || habit == HABIT_WAITS) && goes_on(&loop, call)))
            close_loop(&loop, call - 1);
        if (is_vain) {
            add_test(&loop, call);
        } else if (loop.first) {
            close_loop(&loop, call);
        }
    }
    if (loop.first)
        close_loop(&loop, &calls->items[calls->count - 1]);
}
