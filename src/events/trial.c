#include "events/trial.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#define MEMORY_BYTES (256 * KIB)
#define STEPS 4000

typedef double doubles __attribute__((vector_size(16)));
typedef float floats __attribute__((vector_size(16)));

/* Fresh pages arrive cached, and a last-level cache can be too big to overflow quickly. */
static void evict(const void *address)
{
#ifdef __aarch64__
    __asm__ volatile("dc civac, %0" : : "r"(address) : "memory");
#else
    __builtin_ia32_clflush(address);
#endif
}

static void work(void)
{
    void *memory =
        mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    volatile uint8_t *bytes = memory;
    volatile double one_double = 1;
    volatile float one_float = 1;
    volatile doubles two_doubles = {1, 1};
    volatile floats four_floats = {1, 1, 1, 1};
    uint64_t random = 0;
    for (int step = 0; step < STEPS; step++) {
        uint64_t at = random_below(&random, MEMORY_BYTES);
        if (bytes[at] + at % 2) {
            one_double = fma(one_double, one_double, -1);
            two_doubles = two_doubles + 1;
        } else {
            bytes[at / 2] = 1;
            one_float = one_float + 1;
            four_floats = four_floats + 1;
        }
        evict((const uint8_t *)memory + at);
    }
    munmap(memory, MEMORY_BYTES);
}

bool trial_counts(const struct event_set *set)
{
    /* One at a time, so that none has to wait for its turn. */
    vector_for_each (counter, &set->counters) {
        for (size_t n = 0; n < counter->encoding_count; n++) {
            struct perf_event_attr attr = {.size = sizeof attr, .exclude_hv = true};
            counter_fill(counter, n, &attr);
            attr.precise_ip = 0;
            int fd = set->machine.open(&attr, -1);
            if (fd < 0)
                continue;
            work();
            uint64_t value = 0;
            bool moved = read(fd, &value, sizeof value) == sizeof value && value;
            close(fd);
            if (moved)
                return true;
        }
    }
    return false;
}
