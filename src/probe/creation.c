/* Calls that make or free a communicator, window or file. All members of a new one arrive at the
 * same id without a message, from what each of them knows. */
#include <errno.h>

#include "probe/lock.h"
#include "probe/ranks.h"
#include "probe/requests.h"
#include "probe/shapes.h"

#define SIGNATURE_BITS 12

/* How often this process has assembled these members, this time included; 0 if there is no room. */
static uint64_t count_occurrence(uint64_t signature)
{
    static struct lock lock;
    static struct occurrences {
        uint64_t signature, count;
    } seen[1 << SIGNATURE_BITS];

    uint64_t count = 0;
    unsigned first = hash_bits(signature, SIGNATURE_BITS);
    lock_take(&lock);
    for (unsigned i = 0; i < 1 << SIGNATURE_BITS && !count; i++) {
        struct occurrences *entry = &seen[(first + i) % (1 << SIGNATURE_BITS)];
        if (!entry->count || entry->signature == signature) {
            entry->signature = signature;
            count = ++entry->count;
        }
    }
    lock_release(&lock);
    return count;
}

static uint64_t assembled_id(const struct call *call, struct communicator *made)
{
    uint64_t signature = ranks_signature(made, RANKS_MAX_SAMPLES);
    if (!signature)
        return 0;
    /* Threads that assemble the same members at once must use different tags. */
    if (call_has(call, ROLE_STAG))
        signature = hash_add(signature, (uint64_t)call_int(call, ROLE_STAG));
    uint64_t count = count_occurrence(signature);
    return count ? hash_add(signature, count) : 0;
}

static word new_handle(const struct call *call)
{
    if (call_has(call, ROLE_NEWFILE))
        return *(const word *)call_word(call, ROLE_NEWFILE);
    enum role role = call_has(call, ROLE_NEWWIN) ? ROLE_NEWWIN : ROLE_NEWCOMM;
    return abi_handle_at(call_word(call, role), 0);
}

/* `lineage` stands for the parent and the number of its children, or is 0. */
static void register_new(const struct call *call, const struct communicator *parent,
                         uint64_t lineage)
{
    struct communicator made, room;
    word handle = new_handle(call);
    if (handle == abi.handles[HANDLE_COMM_NULL])
        return;
    if (call->function->shape == SHAPE_COPY) {
        /* MPI cannot be asked about the result of MPI_Comm_idup yet. */
        made = *(parent ? parent : communicator_adopt(call_handle(call, ROLE_COMM), false, &room));
        made.handle = handle;
        made.id = lineage;
        made.collectives = made.children = 0;
        made.is_adopted = false;
        made.is_window = call_has(call, ROLE_NEWWIN);
    } else if (call->function->shape == SHAPE_DERIVE) {
        /* The communicators that one call makes have no member in common. */
        made = communicator_describe(handle);
        uint64_t signature = ranks_signature(&made, 2);
        made.id = lineage && signature ? hash_add(lineage, signature) : 0;
    } else {
        made = communicator_describe(handle);
        made.id = assembled_id(call, &made);
    }
    const struct communicator *entry = communicator_register(&made);
    if (call_is_traced(call))
        tracer_tell(call->tracer, entry);
}

int measure_creation(const struct call *call)
{
    struct communicator *parent = call_communicator(call);
    uint64_t sequence = communicator_enter(parent, call);
    uint64_t lineage = parent && parent->id ? hash_add(parent->id, ++parent->children) : 0;
    int result;
    if (!call_forward(call, &result))
        return result;
    int saved = errno;
    communicators_start();
    register_new(call, parent, lineage);
    errno = saved;
    requests_leave(call, parent, request_for_collective(parent, sequence));
    return result;
}

int measure_release(const struct call *call)
{
    word address = call->words[0], handle = 0;
    if (address)
        handle = call_has(call, ROLE_OLDFILE) ? *(const word *)address : abi_handle_at(address, 0);
    /* To free these is an error, and its handler may not return. */
    bool is_predefined = handle == abi.handles[HANDLE_WORLD] || handle == abi.handles[HANDLE_SELF];
    struct communicator *held = is_predefined ? NULL : communicator_hold(handle);
    const uint64_t sequence = call_is(call, TRAIT_TOGETHER) ? communicator_enter(held, call) : 0;
    int result;
    call_forward(call, &result);
    if (!call_is_current(call))
        return result;
    requests_leave(call, held, request_for_collective(held, sequence));
    /* An attribute's delete callback may have used it, and so had it adopted again. */
    if (result == ABI_SUCCESS)
        communicator_disown(handle);
    communicator_release(held, result == ABI_SUCCESS);
    return result;
}
