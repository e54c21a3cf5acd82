/* What is made of the kernel's answers, and of cores that differ. */
#include <errno.h>
#include <stdio.h>

#include "events/list.h"
#include "made_up.h"

static unsigned best_precision;
static int errno_for_all;

static int refuse_precision(const struct perf_event_attr *attr, UNUSED_OK unsigned members)
{
    return attr->precise_ip > best_precision ? EOPNOTSUPP : 0;
}

static int refuse_sampling(const struct perf_event_attr *attr, UNUSED_OK unsigned members)
{
    return attr->sample_period ? EOPNOTSUPP : 0;
}

static int refuse_all(UNUSED_OK const struct perf_event_attr *attr, UNUSED_OK unsigned members)
{
    return errno_for_all;
}

/* As a virtual machine does to an ordinary user. */
static int refuse_hardware(const struct perf_event_attr *attr, UNUSED_OK unsigned members)
{
    return !attr->exclude_kernel ? EACCES : attr->type == PERF_TYPE_SOFTWARE ? 0 : ENOENT;
}

static int refuse_avx512(const struct perf_event_attr *attr, UNUSED_OK unsigned members)
{
    return attr->config == 0x80c7 ? EINVAL : 0;
}

static int refuse_e_cores(const struct perf_event_attr *attr, UNUSED_OK unsigned members)
{
    return attr->config >> 32 == 10 ? ENOENT : 0;
}

static int pair_up_flops(const struct perf_event_attr *attr, unsigned members)
{
    return members >= ((attr->config & 0xff) == 3 ? 3 : 6) ? EINVAL : 0;
}

TEST(precision_falls_back_level_by_level)
{
    put_cpu(SKYLAKE);
    refuse = refuse_precision;
    for (best_precision = 0; best_precision <= 3; best_precision++) {
        const struct event_set *set = probed("r20d1,page-faults,cycles,r01c7");
        struct perf_event_attr attr = {0};
        counter_fill(counter_at(set, 0), 0, &attr);
        assert_int_equal(attr.precise_ip, MIN(best_precision, 2));
        assert_true(counter_at(set, 0)->wanted && counter_at(set, 0)->sampled);
        for (size_t i = 1; i < 4; i++)
            assert_int_equal(counter_at(set, i)->encodings[0].precise, 0);
    }
}

TEST(amd_is_never_asked_for_precision)
{
    put_cpu(ZEN2);
    assert_int_equal(counter_at(probed("branches:pp"), 0)->encodings[0].precise, 0);
}

TEST(what_cannot_be_sampled_is_still_counted)
{
    put_cpu(SKYLAKE);
    refuse = refuse_sampling;
    const struct counter *counter = counter_at(probed("cycles"), 0);
    assert_true(counter->wanted && !counter->sampled && !counter->encodings[0].precise);
}

TEST(a_sum_is_not_measured_without_all_its_terms)
{
    put_cpu(SKYLAKE);
    refuse = refuse_avx512;
    const struct event_set *set = probed("flops,fp-instructions");
    assert_string_equal(event_at(set, 0)->problem, NO_SUCH_EVENT);
    assert_string_equal(event_at(set, 1)->problem, "");
    vector_for_each (counter, &set->counters)
        assert_int_equal(counter->wanted, counter->encodings[0].config == 0x03c7 ||
                                              counter->encodings[0].config == 0xfcc7);
}

TEST(without_a_pmu_all_hardware_events_have_that_cause)
{
    put_file("proc/cpuinfo", ZEN2);
    refuse = refuse_hardware;
    const struct event_set *set = probed("cycles,cycles:k,dp-flops,FP_SPEC,faults,cs");
    assert_holds(event_at(set, 0)->problem, "no hardware counters");
    for (size_t i = 1; i < 4; i++)
        assert_string_equal(event_at(set, i)->problem, event_at(set, 0)->problem);
    assert_string_equal(event_at(set, 4)->problem, "");
    assert_holds(event_at(set, 5)->problem, "perf_event_paranoid=1");
}

TEST(refusals_name_their_cause)
{
    static const struct {
        int errnum;
        const char *paranoid, *words;
    } cases[] = {
        {ENOENT, "2", "no such event"}, {EACCES, "3", "perf_event_paranoid=2"},
        {EPERM, "2", "container"},      {EBUSY, "2", "another program"},
        {EMFILE, "2", "open files"},
    };
    put_cpu(SKYLAKE);
    refuse = refuse_all;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        errno_for_all = cases[i].errnum;
        put_file("proc/sys/kernel/perf_event_paranoid", cases[i].paranoid);
        const struct event_set *set = probed("cycles");
        assert_holds(event_at(set, 0)->problem, cases[i].words);
        assert_false(counter_at(set, 0)->wanted);
    }
}

TEST(zen_flops_need_a_kernel_that_pairs_counters)
{
    put_cpu(ZEN2);
    put_file("proc/sys/kernel/osrelease", "5.14.0-70.el9");
    assert_true(counter_at(probed("flops"), 0)->wanted);
    put_file("proc/sys/kernel/osrelease", "4.18.0-553.el8");
    const struct event_set *set = probed("flops,r0103,cycles");
    assert_holds(event_at(set, 0)->problem, "Linux 5.6");
    assert_holds(event_at(set, 1)->problem, "Linux 5.6");
    assert_true(counter_at(set, 2)->wanted);
    refuse = pair_up_flops;
    assert_true(counter_at(probed("flops"), 0)->wanted);
}

TEST(generic_events_count_on_both_kinds_of_core)
{
    put_hybrid("0-15");
    const struct event_set *set = probed("instructions,page-faults");
    const struct counter *counter = counter_at(set, 0);
    assert_true(counter->wanted && !counter->partial);
    assert_int_equal(counter->encoding_count, 2);
    assert_int_equal(counter->encodings[0].config, 0x400000001);
    assert_int_equal(counter->encodings[1].config, 0xa00000001);
    assert_true(counter_at(set, 1)->wanted && counter_at(set, 1)->encoding_count == 1);
}

TEST(an_event_of_one_kind_of_core_needs_a_binding_to_it)
{
    refuse = refuse_e_cores;
    put_file(PMUS "cpu_atom/format/event", "config:0-7");
    const char *list = "LLC-loads,r01c7,cpu_atom/event=0x71/";
    put_hybrid("7-8");
    const struct event_set *set = probed(list);
    assert_holds(event_at(set, 0)->problem, "within CPUs 0-7");
    assert_holds(event_at(set, 1)->problem, "within CPUs 0-7");
    assert_holds(event_at(set, 2)->problem, "within CPUs 8-15");

    put_hybrid("0,2-3");
    set = probed(list);
    for (size_t i = 0; i < 2; i++) {
        const struct counter *counter = counter_at(set, i);
        assert_true(counter->wanted && counter->partial && counter->encoding_count == 1);
    }
    assert_false(counter_at(set, 2)->wanted);
}

TEST(arms_big_and_little_cores_are_named_by_type)
{
    put_file("proc/cpuinfo", ARM(0x41, 0xd05));
    put_file(PMUS "armv8_cortex_a55/type", "8");
    put_file(PMUS "armv8_cortex_a55/cpus", "0-3");
    put_file(PMUS "armv8_cortex_a76/type", "9");
    put_file(PMUS "armv8_cortex_a76/cpus", "4-7");
    const struct counter *counter = counter_at(probed("cycles"), 0);
    assert_true(counter->wanted && counter->encoding_count == 2);
    for (unsigned n = 0; n < 2; n++)
        assert_true(counter->encodings[n].type == 8 + n && counter->encodings[n].config == 0x11);
}

static uint64_t all_but_l1d_misses(const struct perf_event_attr *attr)
{
    return attr->config != 0x151;
}

TEST(the_list_tells_working_from_silent_and_missing)
{
    put_cpu(SKYLAKE);
    refuse = refuse_avx512;
    reading = all_but_l1d_misses;
    char text[8000] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_ok(events_list_on(&fresh_set()->machine, out, NULL, &sampling));
    fclose(out);
    assert_holds(text, "cache  = l1d-accesses llc-accesses llc-misses\n");
    assert_holds(text, "flops sp-flops PAPI_FP_OPS PAPI_SP_OPS\n  because   this CPU has no such");
    assert_holds(text, "l1d-misses PAPI_L1_DCM\n  because   it opens, but stayed 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MACHINE_TEST(precision_falls_back_level_by_level),
        MACHINE_TEST(amd_is_never_asked_for_precision),
        MACHINE_TEST(what_cannot_be_sampled_is_still_counted),
        MACHINE_TEST(a_sum_is_not_measured_without_all_its_terms),
        MACHINE_TEST(without_a_pmu_all_hardware_events_have_that_cause),
        MACHINE_TEST(refusals_name_their_cause),
        MACHINE_TEST(zen_flops_need_a_kernel_that_pairs_counters),
        MACHINE_TEST(generic_events_count_on_both_kinds_of_core),
        MACHINE_TEST(an_event_of_one_kind_of_core_needs_a_binding_to_it),
        MACHINE_TEST(arms_big_and_little_cores_are_named_by_type),
        MACHINE_TEST(the_list_tells_working_from_silent_and_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
