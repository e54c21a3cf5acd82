/* Adds up what instructions do, and judges whether that is vector code. */
#include "machine/routine.h"

/* Without floating point, vectors must be this part of a loop: any code copies structs with them.
 */
#define LEAST_VECTOR_PART 6

enum width {
    WIDTH_SCALAR,
    WIDTH_64,
    WIDTH_128,
    WIDTH_256,
    WIDTH_512,
    WIDTH_SCALABLE,
    WIDTH_COUNT,
};

struct votes {
    uint32_t of[WIDTH_COUNT];
    uint32_t all;
};

static enum width width_of(const struct operation *operation)
{
    if (operation->scalable)
        return WIDTH_SCALABLE;
    enum width width = WIDTH_SCALAR;
    for (unsigned bits = 64; bits <= operation->vector_bits && width < WIDTH_512; bits *= 2)
        width++;
    return width;
}

static void vote(struct votes *votes, enum width width, uint32_t weight)
{
    votes->of[width] += weight;
    votes->all += weight;
}

/* Vectors win a tie: a reduction that is kept in order multiplies in vectors, and adds one by one.
 */
static enum width winner(const struct votes *votes)
{
    if (!votes->all || 2 * votes->of[WIDTH_SCALAR] > votes->all)
        return WIDTH_SCALAR;
    enum width best = WIDTH_64;
    for (enum width width = best; width < WIDTH_COUNT; width++)
        if (votes->of[width] >= votes->of[best])
            best = width;
    return best;
}

/* The first kind of work that there is decides. */
struct ballot {
    struct votes flops, floats, rest;
};

static void add(struct mix *mix, struct ballot *ballot, const struct operation *operation)
{
    enum width width = width_of(operation);
    mix->instructions++;
    mix->calls += operation->flow == FLOW_CALL;
    mix->divides += operation->divides;
    mix->gathers += operation->gathers;
    mix->unknown += operation->work == WORK_UNKNOWN;
    mix->loads += operation->loads;
    mix->stores += operation->stores;
    mix->flops += operation->flops;
    if (operation->work == WORK_FLOAT) {
        ++*(width ? &mix->vector_floats : &mix->scalar_floats);
        mix->vector_flops += width ? operation->flops : 0;
        vote(&ballot->flops, width, operation->flops);
        vote(&ballot->floats, width, 1);
    } else if (operation->work == WORK_INTEGER ||
               ((operation->loads || operation->stores) && !operation->local)) {
        vote(&ballot->rest, width, 1);
    }
}

static enum width judge(const struct mix *mix, const struct ballot *ballot)
{
    if (ballot->floats.all)
        return winner(ballot->flops.all ? &ballot->flops : &ballot->floats);
    uint32_t vectors = ballot->rest.all - ballot->rest.of[WIDTH_SCALAR];
    return vectors * LEAST_VECTOR_PART >= mix->instructions ? winner(&ballot->rest) : WIDTH_SCALAR;
}

struct mix routine_mix(const struct routine *routine, uint32_t first, uint32_t last, uint32_t loop)
{
    struct mix mix = {0};
    struct ballot ballot = {0};
    for (uint32_t i = first; i <= last; i++)
        if (routine->loop_of.items[i] == loop && routine->operations.items[i].work != WORK_PADDING)
            add(&mix, &ballot, &routine->operations.items[i]);
    enum width width = judge(&mix, &ballot);
    mix.scalable = width == WIDTH_SCALABLE;
    mix.vector_bits = width && !mix.scalable ? (uint16_t)(32 << width) : 0;
    return mix;
}
