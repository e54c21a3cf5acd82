/* What users type after -e. */
#include <stdio.h>

#include "made_up.h"

/* libpfm4 is made to play one CPU. It then loads only the tables up to that one. */
#ifdef __aarch64__
#define OWN_TABLE "arm_a64fx"
#define OWN_CPU A64FX
#define OWN_NAME "br_mis_pred"
#define OWN_CODE 0x10
#define OTHER_NAME "arm_ac57::L1D_READ_REFILL"
#else
#define OWN_TABLE "skx"
#define OWN_CPU SKYLAKE
#define OWN_NAME "mem_load_retired.l3_miss"
#define OWN_CODE 0x20d1
#define OTHER_NAME "LS_DISPATCH:LD_DISPATCH"
#endif

static void assert_names(const struct event_set *set, const char *wanted)
{
    char names[200] = "";
    vector_for_each (event, &set->events)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? " " : "",
                 event->name);
    assert_string_equal(names, wanted);
}

static void assert_encoding(const char *name, uint32_t type, uint64_t config)
{
    const struct encoding *encoding = &counter_at(added(name), 0)->encodings[0];
    assert_int_equal(encoding->type, type);
    assert_int_equal(encoding->config, config);
}

TEST(lists_forgive_case_spaces_and_repeats)
{
    put_cpu(SKYLAKE);
    assert_names(added(" IPC, page-faults ,,Cycles,"), "cycles instructions page-faults");
    const struct event_set *set = added("faults,page-faults,papi_tot_cyc,cpu-cycles");
    assert_int_equal(set->events.count, 4);
    assert_int_equal(set->counters.count, 2);
    assert_int_equal(added("flops,vector")->counters.count, 6);
    assert_refused(event_set_add(fresh_set(), " , "), "empty");
    assert_refused(event_set_add(fresh_set(), "{cycles,instructions}"), "braces");
}

TEST(perfs_names_have_the_kernels_numbers)
{
    put_cpu(SKYLAKE);
    assert_encoding("faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
    assert_encoding("idle-cycles-backend", PERF_TYPE_HARDWARE,
                    PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
    assert_encoding("L1-dcache-loads", PERF_TYPE_HW_CACHE, 0);
    assert_encoding("L1-icache-load-misses", PERF_TYPE_HW_CACHE, 0x10001);
    assert_encoding("LLC-stores", PERF_TYPE_HW_CACHE, 0x102);
    assert_encoding("dtlb-write-miss", PERF_TYPE_HW_CACHE, 0x10103);
    assert_encoding("branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005);
    assert_encoding("node-prefetches", PERF_TYPE_HW_CACHE, 0x206);
    assert_encoding("r01c7", PERF_TYPE_RAW, 0x1c7);
    assert_encoding("r0x10000018E", PERF_TYPE_RAW, 0x10000018e);
    assert_refused(event_set_add(fresh_set(), "L1-icache-stores"), "no event named");
    assert_refused(event_set_add(fresh_set(), "r12345678123456789"), "no event named");
}

TEST(user_mode_is_the_default_unless_it_would_read_zero)
{
    put_cpu(SKYLAKE);
    const struct event_set *set = added("cycles,cycles:u,cycles:k,cycles:ku,cycles:pp,cs,cs:u");
    static const bool modes[][2] = {{1, 0}, {1, 0}, {0, 1}, {1, 1}, {1, 0}, {1, 1}};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        assert_int_equal(counter_at(set, i)->user, modes[i][0]);
        assert_int_equal(counter_at(set, i)->kernel, modes[i][1]);
    }
    assert_holds(event_at(set, 6)->problem, "kernel mode only");
    assert_names(added("ipc:uk"), "cycles:uk instructions:uk");
    assert_refused(event_set_add(fresh_set(), "cycles:x"), "takes :u, :k or :uk");
}

TEST(roles_never_pair_what_does_not_belong_together)
{
    put_cpu(SKYLAKE);
    const struct event_set *set = added("cycles:k,PAPI_TOT_INS,PAPI_DP_OPS,PAPI_BR_MSP,r151");
    static const char *const roles[] = {"", "instructions", "dp-flops", "", "l1d-misses"};
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        assert_string_equal(event_at(set, i)->role, roles[i]);
    set = added("ipc:uk,branches:k");
    assert_string_equal(event_at(set, 1)->role, "instructions");
    assert_string_equal(event_at(set, 2)->role, "");
}

TEST(libpfm_encodes_this_cpus_names)
{
    put_cpu(OWN_CPU);
    assert_encoding(OWN_TABLE "::" OWN_NAME, PERF_TYPE_RAW, OWN_CODE);
    const struct counter *counter = counter_at(added(OWN_NAME ":k=1"), 0);
    assert_true(counter->kernel && !counter->user);
#ifdef __x86_64__
    assert_encoding("L1D:REPLACEMENT:c=2:i:u", PERF_TYPE_RAW, 0x2800151);
    assert_string_equal(event_at(added("UNHALTED_CORE_CYCLES"), 0)->role, "cycles");
    assert_refused(event_set_add(fresh_set(), "MEM_LOAD_RETIRED"), "needs a unit mask");
    assert_refused(event_set_add(fresh_set(), "L1D:REPLACMENT"), "did you mean REPLACEMENT?");
    assert_refused(event_set_add(fresh_set(), "LS_DISPATCH:LD_DISPACH"), "mean LD_DISPATCH?");
    assert_refused(event_set_add(fresh_set(), "L1D:REPLACEMENT:c=999"), "attribute value");
#endif
}

TEST(another_cpus_names_are_valid_but_not_measured)
{
    put_cpu(OWN_CPU);
    const struct event_set *set = added(OTHER_NAME ",RETIRED_SSE_AVX_FLOPS:ANY,FP_HP_SPEC");
    assert_int_equal(set->counters.count, 0);
    for (size_t i = 0; i < 3; i++)
        assert_string_equal(event_at(set, i)->problem, NO_SUCH_EVENT);
    assert_holds(event_at(added("PAPI_BR_CN"), 0)->problem, "no preset");
}

TEST(misspelt_names_get_near_matches)
{
    static const char *const cases[][2] = {
        {"cylces", "did you mean cycles?"},
        {"page_fault", "did you mean page-faults?"},
        {"flop", "did you mean flops?"},
        {"ipc,brnach:u", "did you mean branch?"},
        {"PAPI_FP_OP", "did you mean PAPI_FP_OPS?"},
        {"PAPI_L4_TCM", "PAPI_L1_TCM, PAPI_L2_TCM or PAPI_L3_TCM?"},
        {"TOT_CYC", "did you mean PAPI_TOT_CYC?"},
        {"L1-dcache-load-mises", "did you mean L1-dcache-load-misses?"},
        {"qqqqqq", "--list-events"},
        {":u", "no event named ':u'"},
    };
    put_cpu(OWN_CPU);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(event_set_add(fresh_set(), cases[i][0]), cases[i][1]);
}

TEST(the_kernels_own_descriptions_are_used)
{
    put_cpu(SKYLAKE);
    put_file(PMUS "cpu/format/event", "config:0-7,32-35");
    put_file(PMUS "cpu/format/umask", "config:8-15");
    put_file(PMUS "cpu/format/edge", "config:18");
    put_file(PMUS "cpu/format/ldlat", "config1:0-15");
    put_file(PMUS "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
    put_file(PMUS "power/type", "12");
    assert_encoding("cpu/event=0x18e,umask=31,edge/", PERF_TYPE_RAW, 0x100041f8e);
    assert_encoding("mem-loads", PERF_TYPE_RAW, 0x1cd);
    assert_encoding("cpu/cycles/", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    const struct event_set *set = added("cpu/mem-loads,ldlat=30/k,power/energy-pkg/,cpu_atom/x/");
    assert_int_equal(counter_at(set, 0)->encodings[0].config1, 30);
    assert_false(counter_at(set, 0)->user);
    assert_holds(event_at(set, 1)->problem, "system-wide");
    assert_holds(event_at(set, 2)->problem, "no PMU of that name");
    assert_refused(event_set_add(fresh_set(), "cpu/umask=256/"), "fits config:8-15");
    assert_refused(event_set_add(fresh_set(), "cpu/evnt=1/"), "no event or field 'evnt'");
    assert_refused(event_set_add(fresh_set(), "cpu/event=1"), "not of the form");
}

TEST(limits_are_stated)
{
    put_cpu(SKYLAKE);
    char name[2000] = "";
    struct event_set *set = fresh_set();
    for (int i = 0; i < RANK_MAX_EVENTS - 1; i++) {
        snprintf(name, sizeof name, "r%x01", i);
        assert_ok(event_set_add(set, name));
    }
    assert_refused(event_set_add(set, "flops"), "more than 64 counters");
    assert_refused(event_set_add(set, "r01:u"), "more than 64 events");
    memset(name, 'x', sizeof name - 1);
    assert_refused(event_set_add(fresh_set(), name), "longer than 1023");
    name[1023] = '\0';
    assert_refused(event_set_add(fresh_set(), name), "no event named");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(lists_forgive_case_spaces_and_repeats),
        MACHINE_TEST(perfs_names_have_the_kernels_numbers),
        MACHINE_TEST(user_mode_is_the_default_unless_it_would_read_zero),
        MACHINE_TEST(roles_never_pair_what_does_not_belong_together),
        MACHINE_TEST(libpfm_encodes_this_cpus_names),
        MACHINE_TEST(another_cpus_names_are_valid_but_not_measured),
        MACHINE_TEST(misspelt_names_get_near_matches),
        MACHINE_TEST(the_kernels_own_descriptions_are_used),
        MACHINE_TEST(limits_are_stated),
    };
    if (setenv("LIBPFM_FORCE_PMU", OWN_TABLE, 1))
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
