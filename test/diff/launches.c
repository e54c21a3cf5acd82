/* Comparisons of made-up launches, whose arithmetic can be done by hand. */
#include "../profile/made_up.h"
#include "analysis/diff/comparison.h"
#include "base/scope.h"
#include "groups.h"

#define MAIN "/bin/app!main@/src/main.c:9;"
#define IN_APP(place) MAIN "/bin/app!" place
#define BARRIER MAIN "/usr/lib/libmpi.so.40!PMPI_Barrier"

struct spending {
    const char *path; /* NULL ends a list */
    double seconds;
};

#define SPENDING(...) ((const struct spending[]){__VA_ARGS__, {0}})

static struct {
    struct launch launches[SIDES];
    struct comparison comparison;
    struct table rows, overall;
} answer;

static void forget(void)
{
    table_deinit(&answer.rows);
    table_deinit(&answer.overall);
    comparison_deinit(&answer.comparison);
    for (int side = 0; side < SIDES; side++)
        launch_deinit(&answer.launches[side]);
    memset(&answer, 0, sizeof answer);
}

static int end(void **state)
{
    forget();
    return made_up_end(state);
}

/* Each launch has a build of its own. The rank is not saved yet. */
static struct rank *make_rank(const char *launch, uint32_t number, uint32_t ranks,
                              const struct spending *list)
{
    double wall = 0;
    for (const struct spending *item = list; item->path; item++)
        wall += item->seconds;
    struct rank *rank = start_rank(number, ranks, wall);
    start_thread(1, 1, 0, wall);
    for (const struct spending *item = list; item->path; item++) {
        spend(*item->path ? RANK_USER : RANK_RUNQUEUE, item->seconds);
        if (*item->path)
            sample(RANK_USER, item->path, ns_of(item->seconds) / MADE_UP_PERIOD);
    }
    vector_for_each (module, &rank->modules)
        assert_ok(text_set(&module->id, "%02x", *launch));
    return rank;
}

static void make(const char *launch, uint32_t ranks, const struct spending *list)
{
    for (uint32_t number = 0; number < ranks; number++) {
        make_rank(launch, number, ranks, list);
        save_rank(launch);
    }
}

static const struct table *compare(const char *old, const char *new, enum comparing what,
                                   double fail_above)
{
    static const struct selection everything;
    static const struct text_vector no_folders;
    forget();
    answer.comparison = (struct comparison){.what = what, .fail_above = fail_above};
    for (int i = 0; i < SIDES; i++) {
        struct side *side = &answer.comparison.sides[i];
        const struct slice *slice;
        assert_ok(launch_find(i == OLD ? old : new, &answer.launches[i]));
        assert_ok(side_open(side, &answer.launches[i], &everything, &no_folders,
                            comparison_detail(&answer.comparison)));
        do {
            assert_ok(profile_next(&side->profile, &slice));
            assert_ok(slice ? side_add(side, slice) : side_conclude(side));
        } while (slice);
    }
    assert_ok(comparison_tabulate(&answer.comparison, &answer.rows, &answer.overall));
    return &answer.rows;
}

static double cell(const char *function, const char *key)
{
    return number_at(&answer.rows, row_with(&answer.rows, "function", function), key);
}

static bool warned(const char *words)
{
    vector_for_each (warning, &answer.comparison.sides[NEW].profile.quality.warnings)
        if (strstr(*warning, words))
            return true;
    return false;
}

static enum gate gate(const char *old, const char *new, double percent)
{
    compare(old, new, COMPARING_FUNCTIONS, percent);
    return answer.comparison.gate;
}

TEST(namesakes_stay_apart)
{
    make("old", 1,
         SPENDING({IN_APP("step@/old/a.c:1"), 10}, {IN_APP("step@/old/b.c:1"), 20},
                  {IN_APP("step@/old/c.c:1"), 30}, {IN_APP("moved@/old/a.c:5"), 40},
                  {IN_APP("main::{lambda:7}::operator()@/old/a.c:7"), 50},
                  {IN_APP("twin@/old/x.c:1"), 1}, {IN_APP("twin@/old/y.c:1"), 2}));
    make("new", 1,
         SPENDING({IN_APP("step@/new/b.c:1"), 21}, {IN_APP("step@/new/a.c:1"), 11},
                  {IN_APP("moved@/new/z.c:5"), 41},
                  {IN_APP("main::{lambda:9}::operator()@/new/a.c:9"), 51},
                  {IN_APP("twin@/new/u.c:1"), 3}, {IN_APP("twin@/new/v.c:1"), 4}));
    const struct table *table = compare("old", "new", COMPARING_FUNCTIONS, NAN);
    assert_int_equal(table->rows.count, 6);
    assert_near(number_at(table, row_with(table, "old_file", "/old/b.c"), "new_s"), 21);
    assert_string_equal(text_at(table, row_with(table, "old_file", "/old/c.c"), "verdict"), "gone");
    assert_near(cell("moved", "old_s"), 40);
    assert_near(cell("main::{lambda:9}::operator()", "old_s"), 50);
    assert_near(cell("twin [namesakes]", "old_s"), 3);
    assert_near(cell("twin [namesakes]", "new_s"), 7);
}

static void make_three(const char *launch, double big, double others, double tiny)
{
    make(launch, 4,
         SPENDING({IN_APP("big"), 40 * big}, {IN_APP("second"), 30 * others},
                  {IN_APP("third"), 29 * others}, {IN_APP("tiny"), tiny}));
}

TEST(the_gate_holds_the_run_and_major_functions_to_the_limit)
{
    make_three("base", 1, 1, 1);
    make_three("planted", 1.2, 1, 1);
    assert_int_equal(gate("base", "planted", 5), GATE_FAILED);
    assert_near(answer.comparison.slowdown, 0.08);
    assert_int_equal(gate("base", "planted", 15), GATE_FAILED);
    assert_string_equal(answer.comparison.gate_reason, "big is 20% slower");
    assert_int_equal(gate("base", "planted", 25), GATE_PASSED);
    assert_int_equal(gate("planted", "base", 0), GATE_PASSED);

    make_three("doubled", 1, 1, 2);
    assert_int_equal(gate("base", "doubled", 5), GATE_PASSED);
    assert_near(cell("tiny", "significant"), 1);

    make_three("slow-host", 1.15, 1.15, 1.15);
    assert_int_equal(gate("base", "slow-host", 5), GATE_PASSED);
    assert_true(warned("15.0% of wall time was lost"));

    make_three("unoptimised", 2, 2, 2);
    assert_int_equal(gate("base", "unoptimised", 50), GATE_FAILED);
    assert_near(answer.comparison.slowdown, 1);
}

TEST(work_that_only_moved_passes_the_gate)
{
    make_three("base", 1, 1, 1);
    make("inlined", 4, SPENDING({IN_APP("big"), 70}, {IN_APP("third"), 29}, {IN_APP("tiny"), 1}));
    assert_int_equal(gate("base", "inlined", 5), GATE_PASSED);
    assert_near(cell("big", "significant") + cell("second", "significant"), 2);
}

TEST(what_cannot_be_compared_does_not_pass)
{
    const struct spending *list = SPENDING({IN_APP("big"), 10});
    make("base", 1, list);
    make("short", 1, SPENDING({IN_APP("big"), 0.2}));
    make_rank("failed", 0, 1, list)->info.status = 1;
    save_rank("failed");
    make_rank("half", 0, 2, list);
    save_rank("half");
    assert_int_equal(gate("base", "short", 5), GATE_UNDECIDED);
    assert_int_equal(gate("base", "failed", 5), GATE_UNDECIDED);
    assert_int_equal(gate("base", "half", 5), GATE_UNDECIDED);
    assert_int_equal(gate("half", "base", 5), GATE_UNDECIDED);
    assert_true(warned("the old launch is partial"));
}

TEST(load_is_told_from_code)
{
    make("quiet", 2, SPENDING({IN_APP("big"), 50}, {BARRIER, 5}));
    make("busy", 2, SPENDING({IN_APP("big"), 52}, {BARRIER, 25}, {"", 30}));
    assert_int_equal(gate("quiet", "busy", 5), GATE_PASSED);
    assert_true(warned("load differed: threads waited for a CPU 0% of the time before, and 28%"));
    assert_near(cell("MPI_Barrier", "significant") + cell("[waiting for a CPU]", "significant"), 0);
}

TEST(better_balance_shows_as_a_shorter_wait)
{
    make_rank("uneven", 0, 2, SPENDING({IN_APP("big"), 80}));
    save_rank("uneven");
    make_rank("uneven", 1, 2, SPENDING({IN_APP("big"), 40}, {BARRIER, 40}));
    save_rank("uneven");
    make("even", 2, SPENDING({IN_APP("big"), 60}));
    const struct table *table = compare("uneven", "even", COMPARING_FUNCTIONS, NAN);
    assert_string_equal(text_at(table, 0, "function"), "MPI_Barrier");
    assert_string_equal(text_at(table, 0, "verdict"), "shorter");
    assert_near(cell("big", "significant"), 0);
    assert_true(text_starts_with(table->headline, "Faster: wall time went from 80.00 s to 60.00"));
}

TEST(scaling_loss_follows_the_formula)
{
    make("small", 2, SPENDING({IN_APP("serial"), 10}, {IN_APP("solve"), 80}));
    make("large", 8, SPENDING({IN_APP("serial"), 10}, {IN_APP("solve"), 20}));
    for (int swapped = 0; swapped < 2; swapped++) {
        compare(swapped ? "large" : "small", swapped ? "small" : "large", COMPARING_STRONG_SCALING,
                20);
        assert_near(cell("serial", "loss"), (80 - 20) / 240.0);
        assert_near(cell("main", "loss"), 0.25);
        assert_near(cell("main", "self_loss") + cell("solve", "loss"), 0);
        assert_near(cell("serial", "significant") - cell("solve", "significant"), 1);
        assert_near(answer.comparison.efficiency, 0.75);
        assert_int_equal(answer.comparison.gate, GATE_FAILED);
    }
    make("weak", 8, SPENDING({IN_APP("serial"), 30}, {IN_APP("solve"), 80}));
    compare("small", "weak", COMPARING_WEAK_SCALING, NAN);
    assert_near(cell("serial", "loss"), (30 - 10) / 110.0);
    assert_near(cell("serial", "new_s"), 8 * 30);
    assert_near(cell("solve", "loss"), 0);
}

#define WITH_LAUNCHES(name) cmocka_unit_test_setup_teardown(name, made_up_begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_LAUNCHES(namesakes_stay_apart),
        WITH_LAUNCHES(the_gate_holds_the_run_and_major_functions_to_the_limit),
        WITH_LAUNCHES(work_that_only_moved_passes_the_gate),
        WITH_LAUNCHES(what_cannot_be_compared_does_not_pass),
        WITH_LAUNCHES(load_is_told_from_code),
        WITH_LAUNCHES(better_balance_shows_as_a_shorter_wait),
        WITH_LAUNCHES(scaling_loss_follows_the_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_alignment_tests() + run_noise_tests();
}
