#include "unwind/aarch64_calls.h"

#define MAX_FUNCTION (256 * KIB)
#define MAX_READINGS 512
#define STEPS_PER_READING 32 /* for its system calls */

bool place_at(const struct calls *calls, uint64_t address, struct place *place)
{
    const struct walk_source *source = calls->walker->source;
    place->address = address;
    return source->locate(source->context, address, &place->site) && place->site.code->elf;
}

bool pass_stubs(struct calls *calls, struct place *place)
{
    for (int stubs = 0; stubs < 3 && ++calls->readings < MAX_READINGS; stubs++) {
        if ((calls->steps -= STEPS_PER_READING) <= 0)
            return false;
        uint64_t target, word;
        enum a64_stub stub = a64_stub_at(&(struct a64_reader){.code = place->site.code},
                                         place->site.address, &target);
        if (stub == A64_NO_STUB || stub == A64_STUB_UNKNOWN)
            return stub == A64_NO_STUB;
        *place = place_plus(*place, target - place->site.address);
        if (stub == A64_STUB_THROUGH &&
            (!walker_peek(calls->walker, place->address, &word) ||
             !place_at(calls, walker_address(calls->walker, word), place)))
            return false;
    }
    return false;
}

struct branches branches_of(struct place start)
{
    uint64_t end = function_starts_next(&start.site.code->starts, start.site.address);
    return (struct branches){{.code = start.site.code},
                             start,
                             place_plus(start, (uint64_t)-4),
                             .size = MIN(end - start.site.address, MAX_FUNCTION)};
}

bool branches_next(struct calls *calls, struct branches *it)
{
    while (--calls->steps > 0 &&
           (it->at = place_plus(it->at, 4)).address - it->start.address < it->size &&
           code_segment(it->reader.code, it->at.site.address) &&
           !code_is_stub(it->reader.code, it->at.site.address)) {
        int64_t distance = 0;
        it->flow = a64_flow_of(a64_read(&it->reader, it->at.site.address), &distance);
        it->target = place_plus(it->at, (uint64_t)distance);
        if (it->flow == A64_CALL || it->flow == A64_CALL_BY_REGISTER ||
            it->flow == A64_JUMP_BY_REGISTER ||
            (it->flow == A64_JUMP && (it->target.address - it->start.address >= it->size ||
                                      code_is_stub(it->reader.code, it->target.site.address))))
            return true;
    }
    return false;
}

enum edge leads_to(struct calls *calls, struct place target, struct site callee, int depth)
{
    if (!pass_stubs(calls, &target))
        return EDGE_POSSIBLE;
    if (target.site.code == callee.code && function_of(target.site) == function_of(callee))
        return EDGE_PROVEN;
    enum edge best = EDGE_MISMATCH;
    for (struct branches it = branches_of(target);
         depth && best != EDGE_PROVEN && branches_next(calls, &it);) {
        enum edge edge = it.flow == A64_JUMP ? leads_to(calls, it.target, callee, depth - 1)
                         : it.flow == A64_JUMP_BY_REGISTER ? EDGE_POSSIBLE
                                                           : EDGE_MISMATCH;
        best = MAX(best, edge);
    }
    return best;
}

bool target_before(const struct calls *calls, uint64_t word, struct place *target)
{
    int64_t distance;
    if (!place_at(calls, walker_address(calls->walker, word) - 4, target) ||
        a64_flow_of(a64_read(&(struct a64_reader){.code = target->site.code}, target->site.address),
                    &distance) != A64_CALL)
        return false;
    *target = place_plus(*target, (uint64_t)distance);
    return true;
}
