#include "probe/openmp_tasks.h"

#include "probe/openmp_events.h"

#define TASK_BITS 9
#define MAX_TASKS (1U << TASK_BITS)

static _Atomic word bodies[MAX_TASKS];

__attribute__((noinline)) static void openmp_run_task(void *data, unsigned number)
{
    const uint64_t left = openmp_switch_task(0);
    ((void (*)(void *))bodies[number])(data);
    if (left)
        openmp_switch_task(left);
}

/* Their numbers are octal. */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define FOUR_EIGHTS(X, n, a, b, c, d) EIGHT(X, n##a) EIGHT(X, n##b) EIGHT(X, n##c) EIGHT(X, n##d)
#define SIXTY_FOUR(X, n) FOUR_EIGHTS(X, n, 0, 1, 2, 3) FOUR_EIGHTS(X, n, 4, 5, 6, 7)
#define HALF(X, a, b, c, d) SIXTY_FOUR(X, a) SIXTY_FOUR(X, b) SIXTY_FOUR(X, c) SIXTY_FOUR(X, d)
#define ALL(X) HALF(X, 00, 01, 02, 03) HALF(X, 04, 05, 06, 07)

#define DEFINE(number)                                                                             \
    static void openmp_task_##number(void *data)                                                   \
    {                                                                                              \
        openmp_run_task(data, number);                                                             \
    }
ALL(DEFINE)

#define LIST(number) openmp_task_##number,
static void (*const tasks[MAX_TASKS])(void *) = {ALL(LIST)};

word openmp_task_for(word body)
{
    const unsigned first = hash_bits(body, TASK_BITS);
    for (unsigned i = first; i < first + MAX_TASKS; i++) {
        word found = bodies[i % MAX_TASKS];
        if ((!found && atomic_compare_exchange_strong(&bodies[i % MAX_TASKS], &found, body)) ||
            found == body)
            return (word)tasks[i % MAX_TASKS];
    }
    return body;
}
