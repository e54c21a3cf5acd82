/* What each meeting proves about the order of its parties' calls. */
#include "base/scope.h"
#include "trace/alignment.h"

/* A larger message can keep its receiver busy for long after it was sent. */
#define SMALL_BYTES (16 * KIB)

void gates_deinit(struct gates *gates)
{
    gate_list_deinit(&gates->list);
    crossings_deinit(&gates->crossings);
}

/* The call that the others cannot leave before, and the one that cannot return before them. */
struct stakes {
    const struct traced_call *entry, *exit;
};

/* A collective that moves no bytes can return at once, and so can MPI_Finalize. */
static struct stakes stakes_of(const struct trace *trace, struct trace_party party)
{
    const struct trace_rank *rank = &trace->ranks.items[party.rank];
    const struct traced_operation *operation = &rank->operations.items[party.operation];
    const struct traced_call *started = trace_call(rank, operation->started);
    bool gives = false, takes = false;
    switch (operation->part) {
    case MEETING_SEND:
        return (struct stakes){started, NULL};
    case MEETING_RECEIVE:
        takes = true;
        break;
    case MEETING_BARRIER:
        gives = takes = trace->sites.items[started->site].kind != CALL_LIFETIME;
        break;
    case MEETING_N_BY_N:
        gives = takes = operation->sent && operation->received;
        break;
    case MEETING_SPREAD_ROOT:
    case MEETING_COLLECT_LEAF:
        gives = operation->sent;
        break;
    case MEETING_SPREAD_LEAF:
    case MEETING_COLLECT_ROOT:
        takes = operation->received;
        break;
    default:
        break;
    }
    return (struct stakes){gives ? started : NULL,
                           takes ? operation_completion(rank, operation) : NULL};
}

static float time_waited(const struct trace *trace, struct trace_party party,
                         const struct traced_call *exit, bool gives)
{
    const struct trace_rank *rank = &trace->ranks.items[party.rank];
    const struct traced_operation *operation = &rank->operations.items[party.operation];
    const bool is_alone = (operation->started.thread == operation->ended.thread &&
                           operation->started.call == operation->ended.call) ||
                          (!gives && !strcmp(trace->sites.items[exit->site].name, "MPI_Wait"));
    const bool is_telling =
        gives || (operation->received <= SMALL_BYTES && operation->part != MEETING_COLLECT_ROOT);
    return is_alone && is_telling ? (float)(exit->left - exit->entered) : 0;
}

/* `places` has the last crossing of each host and kind, plus 1. */
static struct error *add_crossing(struct gates *gates, struct u32_vector *places, size_t first,
                                  struct crossing crossing)
{
    uint32_t *place = &places->items[2 * (size_t)crossing.host + crossing.is_exit];
    struct crossing *known = *place > first && *place <= gates->crossings.count
                                 ? &gates->crossings.items[*place - 1]
                                 : NULL;
    if (!known || known->host != crossing.host || known->is_exit != crossing.is_exit) {
        *place = (uint32_t)gates->crossings.count + 1;
        return crossings_push(&gates->crossings, crossing);
    }
    const float lasted = MIN(known->lasted, crossing.lasted);
    if (crossing.is_exit ? crossing.time < known->time : crossing.time > known->time)
        *known = crossing;
    known->lasted = lasted;
    return NULL;
}

static struct error *add_gate(struct gates *gates, const struct trace *trace,
                              struct trace_meeting meeting, struct u32_vector *places)
{
    const struct trace_party *parties = &trace->parties.items[meeting.first];
    const struct rank_notes *notes = trace->builder->notes.items;
    const size_t first = gates->crossings.count;
    uint32_t alike = 1;
    while (alike < meeting.count && notes[parties[alike].rank].timer == notes[parties->rank].timer)
        alike++;
    if (alike == meeting.count)
        return NULL;
    bool has_entry = false, has_exit = false;
    for (uint32_t i = 0; i < meeting.count; i++) {
        const struct stakes stakes = stakes_of(trace, parties[i]);
        const uint32_t host = notes[parties[i].rank].timer;
        has_entry |= stakes.entry != NULL;
        has_exit |= stakes.exit != NULL;
        if (stakes.entry)
            TRY(add_crossing(gates, places, first,
                             (struct crossing){stakes.entry->entered, host & INT32_MAX, false, 0}));
        if (stakes.exit)
            TRY(add_crossing(
                gates, places, first,
                (struct crossing){stakes.exit->left, host & INT32_MAX, true,
                                  time_waited(trace, parties[i], stakes.exit, stakes.entry)}));
    }
    if (has_entry && has_exit)
        return gate_list_push(
            &gates->list,
            (struct gate){0, (uint32_t)first, (uint32_t)(gates->crossings.count - first)});
    gates->crossings.count = first;
    return NULL;
}

struct error *gates_gather(struct gates *gates, const struct trace *trace)
{
    AUTO(u32_vector) struct u32_vector places = {0};
    gates->hosts = trace->builder->timers.count;
    TRY(u32_vector_resize(&places, 2 * gates->hosts));
    vector_for_each (meeting, &trace->meetings)
        TRY(add_gate(gates, trace, *meeting, &places));
    return NULL;
}

bool gates_hold(const struct gates *gates)
{
    vector_for_each (gate, &gates->list) {
        uint64_t entered = 0, left = UINT64_MAX;
        for (uint32_t i = gate->first; i < gate->first + gate->count; i++) {
            const struct crossing *crossing = &gates->crossings.items[i];
            if (crossing->is_exit)
                left = MIN(left, crossing->time);
            else
                entered = MAX(entered, crossing->time);
        }
        if (left < entered)
            return false;
    }
    return true;
}

uint64_t meetings_drop_reversed(struct trace *trace)
{
    size_t kept = 0, all = trace->meetings.count;
    vector_for_each (meeting, &trace->meetings) {
        uint64_t entered = 0, left = UINT64_MAX;
        for (uint32_t i = meeting->first; i < meeting->first + meeting->count; i++) {
            const struct stakes stakes = stakes_of(trace, trace->parties.items[i]);
            entered = MAX(entered, stakes.entry ? stakes.entry->entered : 0);
            left = MIN(left, stakes.exit ? stakes.exit->left : UINT64_MAX);
        }
        if (entered <= left)
            trace->meetings.items[kept++] = *meeting;
    }
    trace->meetings.count = kept;
    return all - kept;
}
