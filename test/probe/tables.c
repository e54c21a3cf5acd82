/* The probe's fixed tables, up to and beyond their limits. */
#include "../base/check.h"

#include "probe/ranks.h"
#include "probe/requests.h"

static struct probe_header header;
static struct probe_lane lane;
static struct tally tally;

static int begin(__attribute__((unused)) void **state)
{
    memset(&header, 0, sizeof header);
    memset(&lane, 0, sizeof lane);
    memset(&tally, 0, sizeof tally);
    memset(&requests, 0, sizeof requests);
    tally.lane = &lane;
    process.header = &header;
    abi = ABI_MPICH;
    return 0;
}

static unsigned function_named(const char *name)
{
    unsigned number = 0;
    while (strcmp(functions[number].name, name) != 0)
        number++;
    return number;
}

TEST(one_address_can_call_two_functions)
{
    unsigned send = function_named("MPI_Send"), wait = function_named("MPI_Wait");
    assert_int_equal(tally_site(&tally, send, 0x1000), 1);
    assert_int_equal(tally_site(&tally, wait, 0x1000), 2);
    assert_int_equal(tally_site(&tally, send, 0x1000), 1);
    assert_string_equal(lane.sites[1].function, "MPI_Wait");
    assert_int_equal(lane.sites[1].kind, CALL_POINT_TO_POINT);
    assert_int_equal(lane.sites[1].return_address, 0x1000);
}

TEST(sites_spill_into_their_own_functions_row)
{
    enum {
        FUNCTIONS = 300,
        CALLERS = 50,
    };
    for (int round = 0; round < 2; round++)
        for (word caller = 1; caller <= CALLERS; caller++)
            for (unsigned function = 0; function < FUNCTIONS; function++)
                lane.sites[tally_site(&tally, function, caller * 5) - 1].calls++;

    assert_int_equal(lane.site_count, TALLY_OWN_SITES + FUNCTIONS);
    uint64_t calls[FUNCTIONS] = {0};
    for (unsigned i = 0; i < lane.site_count; i++) {
        calls[function_named(lane.sites[i].function)] += lane.sites[i].calls;
        assert_int_equal(lane.sites[i].return_address == 0, i >= TALLY_OWN_SITES);
    }
    for (unsigned function = 0; function < FUNCTIONS; function++)
        assert_int_equal(calls[function], 2 * CALLERS);
}

TEST(peers_spill_into_their_own_flows_row)
{
    enum {
        RANKS = 32768
    };
    for (int round = 0; round < 2; round++)
        for (enum flow flow = 0; flow < FLOW_COUNT; flow++)
            for (int32_t rank = 0; rank < RANKS; rank++)
                tally_peer(&tally, flow, rank, (uint64_t)rank);

    assert_int_equal(lane.peer_count, TALLY_OWN_PEERS + 2); /* every message found room */
    struct probe_traffic totals[FLOW_COUNT] = {0};
    for (unsigned i = 0; i < lane.peer_count; i++) {
        const struct probe_peer *peer = &lane.peers[i];
        totals[probe_peer_flow(peer)].messages += peer->traffic.messages;
        totals[probe_peer_flow(peer)].bytes += peer->traffic.bytes;
        assert_int_equal(probe_peer_rank(peer) == PEER_OTHER, i >= TALLY_OWN_PEERS);
        if (probe_peer_rank(peer) != PEER_OTHER)
            assert_int_equal(peer->traffic.bytes, 2 * probe_peer_rank(peer));
    }
    for (enum flow flow = 0; flow < FLOW_COUNT; flow++) {
        assert_int_equal(totals[flow].messages, 2 * RANKS);
        assert_int_equal(totals[flow].bytes, (uint64_t)RANKS * (RANKS - 1));
    }
}

TEST(a_held_number_survives_its_handles_reuse)
{
    struct handles *handles = &requests.handles;
    uint16_t first = handles_add(handles, 77, HANDLES_MAX);
    assert_int_equal(handles_take(handles, 77), first);
    assert_int_equal(handles_find(handles, 77), 0);
    uint16_t second = handles_add(handles, 77, HANDLES_MAX);
    assert_int_not_equal(second, first);
    handles_free(handles, first);
    assert_int_equal(handles_find(handles, 77), second);
    assert_int_equal(handles_add(handles, 78, HANDLES_MAX), first);
}

TEST(handles_that_come_and_go_use_few_numbers)
{
    struct handles *handles = &requests.handles;
    for (word key = 1; key < 500000; key++) {
        assert_int_not_equal(handles_add(handles, key * 64, HANDLES_MAX), 0);
        if (key > 20000) {
            uint16_t oldest = handles_take(handles, (key - 20000) * 64);
            assert_int_equal(handles->keys[oldest], (key - 20000) * 64);
            handles_free(handles, oldest);
        }
    }
    assert_int_equal(handles->live, 20000);
    assert_int_equal(handles->highest, 20001);
}

/* Returns whether the request was noted. */
static bool add_request(uint32_t serial, uint8_t flags)
{
    uint32_t handle = 0xac000000 + serial;
    word words[10] = {[6] = (word)&handle};
    struct call call = {
        .function = &functions[function_named("MPI_Irecv")], .words = words, .site = lane.sites};
    requests_add(&call, (struct request){.flags = flags}, NULL);
    return handles_find(&requests.handles, handle);
}

TEST(only_receives_beyond_a_full_table_are_unmeasured)
{
    uint32_t serial = 0;
    while (add_request(serial, 0))
        serial++;
    assert_int_equal(serial, REQUESTS_DESCRIBED);
    assert_int_equal(header.unmeasured_calls, 0);
    while (add_request(serial, REQUEST_RECEIVES))
        serial++;
    assert_int_equal(serial, HANDLES_MAX);
    assert_int_equal(header.unmeasured_calls, 1);
}

TEST(a_freed_communicator_leaves_nothing_behind)
{
    struct communicator facts = {.handle = 5, .id = 55, .size = 3, .peer_count = 4, .is_inter = 1};
    struct communicator old = *communicator_register(&facts);
    assert_int_equal(header.communicator[old.number - 1].size, 7);
    communicator_release(communicator_hold(5), false);
    assert_int_equal(communicator_id(old.number, old.generation), 55);

    communicator_release(communicator_hold(5), true);
    assert_null(communicator_find(5));
    assert_int_equal(header.communicator[old.number - 1].id, 0);
    facts.id = 56;
    assert_int_equal(communicator_register(&facts)->number, old.number);
    assert_int_equal(communicator_id(old.number, old.generation), 0);
    communicator_release(communicator_hold(5), true);
}

TEST(communicators_beyond_a_full_table_stay_with_the_caller)
{
    for (word handle = 1; handle <= PROBE_MAX_COMMUNICATORS + 1; handle++) {
        struct communicator facts = {.handle = handle, .id = handle};
        assert_int_equal(communicator_register(&facts) == &facts, handle > PROBE_MAX_COMMUNICATORS);
    }
    assert_int_equal(header.communicators, PROBE_MAX_COMMUNICATORS);
    for (word handle = 1; handle <= PROBE_MAX_COMMUNICATORS + 1; handle++)
        communicator_release(communicator_hold(handle), true);
}

/* A made-up MPI, in which rank r of communicator c is rank r + c of the world. */
static unsigned translations;

static int fake_group(word communicator, ...)
{
    va_list rest;
    va_start(rest, communicator);
    *va_arg(rest, word *) = communicator;
    va_end(rest);
    return 0;
}

static int fake_translate(word group, ...)
{
    va_list rest;
    va_start(rest, group);
    assert_int_equal(va_arg(rest, int), 1);
    int rank = *va_arg(rest, int *);
    assert_int_equal(va_arg(rest, word), world->handle);
    *va_arg(rest, int *) = rank + (int)group;
    va_end(rest);
    translations++;
    return 0;
}

static int fake_free(__attribute__((unused)) word group, ...)
{
    return 0;
}

TEST(each_rank_is_translated_once_and_never_from_a_freed_communicator)
{
    enum {
        RANKS = 32768
    };
    static struct communicator everyone = {.handle = 100, .size = 2 * RANKS};
    world = &everyone;
    pmpi = (struct queries){
        .Comm_group = fake_group, .Group_translate_ranks = fake_translate, .Group_free = fake_free};
    for (word handle = 1; handle <= 2; handle++) {
        struct communicator facts = {.handle = handle, .peer_count = RANKS};
        const struct communicator *on = communicator_register(&facts);
        for (int i = 0; i < 2 * RANKS; i++)
            assert_int_equal(ranks_in_world(on, i % RANKS), (word)i % RANKS + handle);
        assert_int_equal(ranks_in_world(on, RANKS), PEER_OTHER);
        assert_int_equal(ranks_in_world(on, -7), PEER_OTHER);
        assert_int_equal(translations, handle * RANKS);
        communicator_release(communicator_hold(handle), true);
    }
    world = NULL;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(one_address_can_call_two_functions, begin),
        cmocka_unit_test_setup(sites_spill_into_their_own_functions_row, begin),
        cmocka_unit_test_setup(peers_spill_into_their_own_flows_row, begin),
        cmocka_unit_test_setup(a_held_number_survives_its_handles_reuse, begin),
        cmocka_unit_test_setup(handles_that_come_and_go_use_few_numbers, begin),
        cmocka_unit_test_setup(only_receives_beyond_a_full_table_are_unmeasured, begin),
        cmocka_unit_test_setup(a_freed_communicator_leaves_nothing_behind, begin),
        cmocka_unit_test_setup(communicators_beyond_a_full_table_stay_with_the_caller, begin),
        cmocka_unit_test_setup(each_rank_is_translated_once_and_never_from_a_freed_communicator,
                               begin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
