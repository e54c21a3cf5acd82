/* Each preset on each CPU, against the vendors' raw codes. */
#include "events/presets.h"

#include <inttypes.h>
#include <stdio.h>

#include "events/derived.h"
#include "made_up.h"

enum {
    SKX = 1 << 0,
    ICX = 1 << 1,
    SPR = 1 << 2,
    Z2 = 1 << 3,
    Z3 = 1 << 4,
    Z4 = 1 << 5,
    FX = 1 << 6,
    V1 = 1 << 7,
    V2 = 1 << 8,
    XEON = SKX | ICX | SPR,
    ZEN = Z2 | Z3 | Z4,
    V = V1 | V2,
    SVE = FX | V,
};

static const struct {
    unsigned cpu;
    const char *cpuinfo;
} machines[] = {
    {SKX, INTEL(85)},  {ICX, INTEL(106)},      {ICX, INTEL(108)},      {SPR, INTEL(143)},
    {SPR, INTEL(207)}, {Z2, AMD(23, 49)},      {Z2, AMD(23, 113)},     {Z3, AMD(25, 1)},
    {Z3, AMD(25, 33)}, {Z4, AMD(25, 17)},      {Z4, AMD(25, 97)},      {Z4, AMD(25, 160)},
    {FX, A64FX},       {V1, ARM(0x41, 0xd40)}, {V2, ARM(0x41, 0xd4f)},
};

/* WEIGHT*CODE in hexadecimal, or gN for generic event N. No row: not measured. */
static const struct {
    const char *names;
    unsigned cpus;
    const char *sum;
} expected[] = {
    {"cycles PAPI_TOT_CYC", XEON | ZEN | SVE, "g0"},
    {"instructions PAPI_TOT_INS", XEON | ZEN | SVE, "g1"},
    {"flops PAPI_FP_OPS", XEON, "3c7 2*4c7 4*18c7 8*60c7 16*80c7"},
    {"flops PAPI_FP_OPS", Z2 | Z3, "f03"},
    {"flops PAPI_FP_OPS", Z4, "1f03"},
    {"flops PAPI_FP_OPS", FX, "80c1 4*80c0"},
    {"flops PAPI_FP_OPS", V1, "80c1 2*80c0"},
    {"flops PAPI_FP_OPS", V2, "80c1 80c0"},
    {"dp-flops PAPI_DP_OPS", XEON, "1c7 2*4c7 4*10c7 8*40c7"},
    {"dp-flops PAPI_DP_OPS", FX, "80c7 4*80c6"},
    {"sp-flops PAPI_SP_OPS", XEON, "2c7 4*8c7 8*20c7 16*80c7"},
    {"sp-flops PAPI_SP_OPS", FX, "80c5 4*80c4"},
    {"vector-instructions PAPI_VEC_INS", XEON, "fcc7"},
    {"vector-instructions PAPI_VEC_INS", Z4, "f00a"},
    {"vector-instructions PAPI_VEC_INS", FX, "8000"},
    {"vector-instructions PAPI_VEC_INS", V, "8006 8005"},
    {"fp-instructions PAPI_FP_INS", XEON, "fcc7 3c7"},
    {"fp-instructions PAPI_FP_INS", Z4, "f00a f0a"},
    {"fp-instructions", FX, "8000 75"},
    {"fp-instructions", V, "8006 8005 75"},
    {"PAPI_FP_INS", FX, "8010"},
    {"PAPI_FP_INS", V1, "75"},
    {"PAPI_FP_INS", V2, "8014 8018 801c"},
    {"PAPI_FMA_INS", Z4, "400a 40a"},
    {"PAPI_FMA_INS", FX, "8028"},
    {"PAPI_VEC_DP", SKX | ICX, "55c7"},
    {"PAPI_VEC_DP", SPR, "54c7"},
    {"PAPI_VEC_SP", SKX | ICX, "aac7"},
    {"PAPI_VEC_SP", SPR, "a8c7"},
    {"l1d-accesses PAPI_L1_DCA PAPI_LST_INS", XEON, "81d0 82d0"},
    {"l1d-accesses PAPI_L1_DCA", ZEN, "729"},
    {"l1d-accesses PAPI_L1_DCA", SVE, "4"},
    {"l1d-misses PAPI_L1_DCM", XEON, "151"},
    {"l1d-misses PAPI_L1_DCM", ZEN, "e860"},
    {"l1d-misses PAPI_L1_DCM", SVE, "3"},
    {"llc-accesses PAPI_L3_TCA PAPI_L2_TCM", XEON, "g2"},
    {"llc-accesses PAPI_L3_TCA", Z2, "5a43"},
    {"llc-accesses PAPI_L3_TCA", Z3 | Z4, "5e43"},
    {"llc-accesses", FX, "16"},
    {"llc-accesses PAPI_L3_TCA", V, "36"},
    {"llc-misses PAPI_L3_TCM", XEON, "g3"},
    {"llc-misses PAPI_L3_TCM", ZEN, "4843"},
    {"llc-misses PAPI_L2_DCM PAPI_L2_TCM", FX, "17 -1*325 -1*326"},
    {"llc-misses PAPI_L3_TCM", V, "37"},
    {"memory-bytes", XEON, "64*g3"},
    {"memory-bytes", Z2, "64*4843 64*4859 64*485a 64*1f72"},
    {"memory-bytes", Z3 | Z4, "64*4844 64*1f72"},
    {"memory-bytes", FX, "256*17 -256*325 -256*326"},
    {"memory-bytes", V, "64*37"},
    {"branches PAPI_BR_INS", XEON | ZEN, "g4"},
    {"branches PAPI_BR_INS", FX, "12"},
    {"branches PAPI_BR_INS", V, "21"},
    {"branch-misses", XEON, "g5"},
    {"PAPI_BR_MSP", SKX, "1c5"},
    {"PAPI_BR_MSP", ICX | SPR, "11c5"},
    {"branch-misses PAPI_BR_MSP", ZEN, "g5"},
    {"branch-misses PAPI_BR_MSP", FX, "10"},
    {"branch-misses PAPI_BR_MSP", V, "22"},
    {"PAPI_REF_CYC", XEON, "g9"},
    {"PAPI_REF_CYC", V2, "4004"},
    {"PAPI_RES_STL", SKX, "1a2"},
    {"PAPI_RES_STL", SVE, "24"},
    {"PAPI_LD_INS", XEON, "81d0"},
    {"PAPI_LD_INS", SVE, "70"},
    {"PAPI_SR_INS", XEON, "82d0"},
    {"PAPI_SR_INS", SVE, "71"},
    {"PAPI_LST_INS", SVE, "70 71"},
    {"PAPI_L1_ICM", XEON, "e424"},
    {"PAPI_L1_ICM", ZEN, "1060"},
    {"PAPI_L1_ICM", SVE, "1"},
    {"PAPI_L1_TCM", XEON, "151 e424"},
    {"PAPI_L1_TCM", ZEN, "e860 1060"},
    {"PAPI_L1_TCM", SVE, "3 1"},
    {"PAPI_L2_DCM", SKX | ICX, "g2 -1*2424"},
    {"PAPI_L2_DCM", SPR, "821"},
    {"PAPI_L2_DCM", ZEN, "864"},
    {"PAPI_L2_TCM", ZEN, "964"},
    {"PAPI_L2_DCM PAPI_L2_TCM", V, "17"},
    {"PAPI_L3_DCM", V2, "2a"},
    {"PAPI_TLB_DM", SKX, "108 149"},
    {"PAPI_TLB_DM", ZEN, "ff45"},
    {"PAPI_TLB_DM", SVE, "2d"},
};

static const char *expected_sum(const char *name, unsigned cpu)
{
    char word[40], names[80];
    snprintf(word, sizeof word, " %s ", name);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        snprintf(names, sizeof names, " %s ", expected[i].names);
        if (expected[i].cpus & cpu && strstr(names, word))
            return expected[i].sum;
    }
    return "";
}

/* Of the last event. */
static void assert_sum(const struct event_set *set, const char *wanted)
{
    char sum[200] = "";
    FILE *out = fmemopen(sum, sizeof sum, "w");
    const struct rank_event *event = event_at(set, set->events.count - 1);
    vector_for_each (term, &event->terms) {
        const struct counter *counter = &set->counters.items[term->counter];
        const struct encoding *encoding = &counter->encodings[0];
        assert_true(counter->user && !counter->kernel && counter->encoding_count == 1);
        fputs(term == event->terms.items ? "" : " ", out);
        if (term->weight != 1)
            fprintf(out, "%d*", term->weight);
        fprintf(out, "%s%" PRIx64,
                encoding->type == PERF_TYPE_RAW        ? ""
                : encoding->type == PERF_TYPE_HARDWARE ? "g"
                                                       : "cache",
                encoding->config);
    }
    fclose(out);
    REQUIRE(!strcmp(sum, wanted), "%s on %s is \"%s\", not \"%s\"", event->name,
            set->machine.cpu_name, sum, wanted);
    assert_int_equal(!*wanted, !!*event->problem);
}

TEST(every_preset_has_its_codes_and_weights_on_every_cpu)
{
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        put_cpu(machines[i].cpuinfo);
        struct event_set *set = fresh_set();
        for (const struct preset *preset = presets; preset->name; preset++) {
            assert_ok(event_set_add(set, preset->name));
            assert_sum(set, expected_sum(preset->name, machines[i].cpu));
        }
    }
}

TEST(generic_events_stand_for_these_codes)
{
    static const char *const pairs[][2] = {
        {SKYLAKE, "cycles,r3c"},       {SKYLAKE, "instructions,rc0"},
        {SKYLAKE, "branches,rc4"},     {SKYLAKE, "branch-misses,r00c5"},
        {SKYLAKE, "llc-misses,r412e"}, {SKYLAKE, "llc-accesses,r4f2e"},
        {ZEN2, "cycles,r76"},          {ZEN2, "instructions,rc0"},
        {ZEN2, "branches,rc2"},        {ZEN2, "branch-misses,rc3"},
        {A64FX, "cycles,r11"},         {A64FX, "instructions,r08"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        put_cpu(pairs[i][0]);
        const struct event_set *set = added(pairs[i][1]);
        assert_int_equal(set->counters.count, 1);
        assert_string_equal(event_at(set, 1)->role, event_at(set, 0)->name);
    }
}

TEST(joined_unit_masks_keep_each_masks_weight)
{
    static const int operations[8] = {1, 1, 2, 4, 4, 8, 8, 16};
    put_cpu(SKYLAKE);
    const struct event_set *set = added("flops");
    for (unsigned bit = 0; bit < 8; bit++) {
        int weight = 0;
        vector_for_each (term, &event_at(set, 0)->terms)
            if (set->counters.items[term->counter].encodings[0].config & 0x100u << bit)
                weight += term->weight;
        assert_int_equal(weight, operations[bit]);
    }
}

TEST(sve_operations_follow_the_vector_length_in_force)
{
    put_cpu(A64FX);
    struct event_set *set = fresh_set();
    set->machine.sve_bits = 256;
    assert_ok(event_set_add(set, "flops"));
    assert_sum(set, "80c1 2*80c0");
}

TEST(other_cpus_get_only_what_means_the_same)
{
    put_cpu(INTEL(79));
    assert_sum(added("llc-misses"), "g3");
    assert_sum(added("flops"), "");
    put_cpu(AMD(23, 1));
    assert_sum(added("branch-misses"), "g5");
    assert_sum(added("llc-misses"), "");
    assert_sum(added("flops"), "");
    put_cpu(ARM(0x41, 0xd0c));
    assert_sum(added("l1d-misses"), "cache10000");
    assert_sum(added("flops"), "");
    put_cpu(X86("CentaurHauls", 7, 59));
    assert_sum(added("PAPI_TOT_CYC"), "g0");
}

TEST(every_derived_metric_can_be_had)
{
    put_cpu(SKYLAKE);
    const struct event_set *set =
        probed("ipc,flops,cache,branch,vector,memory,dp-flops,sp-flops,cache-misses,"
               "cache-references,L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses");
    for (const struct derived_metric *metric = derived_metrics; metric->name; metric++) {
        size_t found = !metric->denominator;
        vector_for_each (event, &set->events)
            found += !strcmp(event->role, metric->numerator) ||
                     (metric->denominator && !strcmp(event->role, metric->denominator));
        REQUIRE(found == 2, "%s lacks an event", metric->name);
    }
}

TEST(unit_masks_of_one_event_are_a_family)
{
    put_cpu(SKYLAKE);
    const struct event_set *set = added("vector-instructions,r01c7,l1d-misses,cycles");
    assert_int_equal(counter_at(set, 0)->family, counter_at(set, 1)->family);
    assert_int_not_equal(counter_at(set, 0)->family, counter_at(set, 2)->family);
    assert_int_not_equal(counter_at(set, 0)->family, 0);
    assert_int_equal(counter_at(set, 3)->family, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(every_preset_has_its_codes_and_weights_on_every_cpu),
        MACHINE_TEST(generic_events_stand_for_these_codes),
        MACHINE_TEST(joined_unit_masks_keep_each_masks_weight),
        MACHINE_TEST(sve_operations_follow_the_vector_length_in_force),
        MACHINE_TEST(other_cpus_get_only_what_means_the_same),
        MACHINE_TEST(every_derived_metric_can_be_had),
        MACHINE_TEST(unit_masks_of_one_event_are_a_family),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
