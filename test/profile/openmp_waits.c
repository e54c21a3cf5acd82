/* Who is blamed for OpenMP's waits. */
#include "analysis/openmp_waits.h"

#include "made_up_openmp.h"

#define MAIN "app!main@/u/main.c:5"
#define BODY "app!step [OpenMP region]@/u/step.c:10"
#define IN(function, line) MAIN ";" BODY ";app!" #function "@/u/step.c:" #line
#define SERIAL(function, line) MAIN ";app!" #function "@/u/io.c:" #line
#define HELPER ";app!helper@/u/helper.c:2"

struct state {
    struct openmp_waits *waits;
    struct delays delays;
};

static const struct delays *delays;

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    return openmp_waits_add(&state->waits, analysis->question.profile, slice);
}

static struct error *tabulate(struct analysis *analysis, UNUSED_OK struct table *table)
{
    struct state *state = analysis->state;
    delays = &state->delays;
    return openmp_waits_conclude(state->waits, analysis->question.profile, &state->delays);
}

static void deinit(void *memory)
{
    struct state *state = memory;
    openmp_waits_destroy(state->waits);
    delay_list_deinit(&state->delays);
}

static void judge(const struct selection *selection)
{
    static const struct view view = {
        .state_size = sizeof(struct state), .add = add, .tabulate = tabulate, .deinit = deinit};
    ask(&view, selection, NULL);
}

static const struct delay *blaming(const char *function)
{
    static const struct delay none;
    vector_for_each (delay, delays)
        if (!strcmp(code_path_function(&answer_profile()->code, delay->cause)->name, function))
            return delay;
    return &none;
}

static double judged(enum verdict verdict)
{
    double seconds = 0;
    vector_for_each (delay, delays)
        seconds += delay->verdict == verdict ? delay->wait_s : 0;
    return seconds;
}

static void assert_threads(const struct delay *delay, uint32_t first, uint32_t last)
{
    assert_int_equal(delay->cause_threads.count, 1);
    assert_int_equal(delay->cause_threads.items[0].first, first);
    assert_int_equal(delay->cause_threads.items[0].last, last);
}

/* Of 400 stretches of 100 ms, or 120 ms when late, each thread is late in so many. The 20 ms more
 * are spent in `state`. */
static void uneven(const uint64_t *lates, uint32_t team, int state)
{
    start_rank(0, 1, 48);
    uint32_t region = region_at(BODY, team);
    for (uint32_t thread = 0; thread < team; thread++) {
        double late = (double)lates[thread], early = 400 - late;
        start_member(thread + 1, 48);
        if (!thread)
            opened(region, 400, 48, team);
        timed(region, 40 + 0.02 * late, 0.02 * early, 0);
        arrived(region, LATENESS_LATE, lates[thread], 0.12 * late);
        arrived(region, LATENESS_EARLY, 400 - lates[thread], 0.1 * early);
        worked(region, LATENESS_LATE, IN(interior, 20), 0.09 * late);
        worked(region, LATENESS_EARLY, IN(interior, 20), 0.09 * early);
        worked(region, LATENESS_LATE, IN(boundary, 30), 0.01 * late);
        worked(region, LATENESS_EARLY, IN(boundary, 30), 0.01 * early);
        if (state == RANK_USER)
            worked(region, LATENESS_LATE, IN(boundary, 31), 0.02 * late);
        else
            spend(state, 0.02 * late);
        tagged(region, OPENMP_WAIT, MAIN ";libgomp.so.1!wait", 0.02 * early);
    }
    save_rank("x");
    judge(NULL);
}

TEST(one_slow_thread_of_four)
{
    uneven((uint64_t[]){0, 0, 400, 0}, 4, RANK_USER);
    const struct delay *delay = blaming("boundary");
    assert_near(delay->wait_s, 24);
    assert_int_equal(delays->count, 1);
    assert_int_equal(code_place(&answer_profile()->code, delay->cause)->line, 31);
    assert_int_equal(code_place(&answer_profile()->code, delay->site)->line, 10);
    assert_threads(delay, 2, 2);

    struct span first = {0, 0};
    judge(&(struct selection){.threads = {&first, 1, 1}});
    assert_near(blaming("boundary")->wait_s, 8);
    assert_threads(blaming("boundary"), 2, 2);
    judge(&(struct selection){.timed = true, .window = {0, 1}});
    assert_int_equal(delays->count, 0);
    assert_true(warned_of("--time"));
}

TEST(a_slow_thread_that_changes)
{
    uneven((uint64_t[]){100, 100, 100, 100}, 4, RANK_USER);
    assert_near(blaming("boundary")->wait_s, 24);
    assert_threads(blaming("boundary"), 0, 3);
}

TEST(a_thread_without_a_cpu_is_not_the_code_s_fault)
{
    uneven((uint64_t[]){0, 400}, 2, RANK_RUNQUEUE);
    assert_near(judged(VERDICT_NO_CPU), 8);
    assert_int_equal(delays->count, 1);
    assert_threads(delays->items, 1, 1);
}

TEST(nor_is_kernel_time_without_samples)
{
    uneven((uint64_t[]){0, 400}, 2, RANK_KERNEL);
    assert_near(judged(VERDICT_KERNEL), 8);
}

TEST(lost_samples_leave_it_unclear)
{
    uneven((uint64_t[]){0, 400}, 2, RANK_UNSAMPLED);
    assert_near(judged(VERDICT_UNCLEAR), 8);
}

/* Stretches of 100 us are even, unless a sample stalls one, which makes most sampled ones late. */
TEST(a_sample_s_own_stall_blames_nothing)
{
    start_rank(0, 1, 100);
    uint32_t region = region_at(BODY, 2);
    for (uint64_t tid = 1; tid <= 2; tid++) {
        start_member(tid, 100);
        timed(region, 100, 0.18, 0);
        arrived(region, LATENESS_EVEN, 982000, 98.02);
        arrived(region, LATENESS_LATE, 9000, 1.08);
        arrived(region, LATENESS_EARLY, 9000, 0.9);
        worked(region, LATENESS_LATE, IN(interior, 20), 90);
        worked(region, LATENESS_EVEN, IN(interior, 20), 10);
    }
    save_rank("x");
    judge(NULL);
    assert_near(judged(VERDICT_UNCLEAR), 0.36);
}

TEST(a_lock_is_blamed_on_its_holder_at_another_line)
{
    start_rank(0, 1, 4);
    uint32_t region = region_at(BODY, 2);
    uint32_t slow = lock_at("app!rebuild@/u/step.c:40", region, 1);
    uint32_t quick = lock_at("app!look_up@/u/step.c:50", region, 1);
    uint32_t other = lock_at("app!count@/u/step.c:60", region, 2);
    start_member(1, 4);
    timed(slow, 3, 0, 0);
    timed(other, 1, 0, 0);
    tagged(slow, OPENMP_WORK, IN(rebuild, 41), 3);
    tagged(other, OPENMP_WORK, IN(count, 61), 1);
    start_member(2, 4);
    timed(quick, 0, 2.5, 0);
    timed(other, 0, 0, 0);
    save_rank("x");
    judge(NULL);
    const struct delay *delay = blaming("rebuild");
    assert_near(delay->wait_s, 2.5);
    assert_int_equal(code_place(&answer_profile()->code, delay->site)->line, 50);
    assert_int_equal(code_place(&answer_profile()->code, delay->cause)->line, 41);
    assert_threads(delay, 0, 0);
}

/* After 20 s of reading, without workers: 4 s in a region of three, 1 s in a region of one, 3 s of
 * output by a helper that the team calls too, and 2 s in MPI. */
TEST(idle_workers_are_blamed_on_what_their_leader_did)
{
    start_rank(0, 1, 30);
    uint32_t region = region_at(BODY, 3), alone = region_at("app!f [OpenMP region]@/u/f.c:1", 1);
    start_member(1, 30);
    opened(region, 10, 4, 3);
    opened(alone, 10, 1, 1);
    timed(region, 4, 0, 0);
    timed(alone, 1, 0, 0);
    calls("MPI_Recv", "app!halo@/u/io.c:9", 10, 2);
    tagged(RANK_NO_CONSTRUCT, OPENMP_PRELUDE, SERIAL(input, 1), 20);
    tagged(region, OPENMP_WORK, IN(interior, 20) HELPER, 4);
    tagged(alone, OPENMP_WORK, MAIN ";app!small@/u/f.c:7", 1);
    untagged(SERIAL(output, 5) HELPER, 3);
    untagged(SERIAL(halo, 9) ";libmpi.so.40!PMPI_Recv", 2);
    for (uint64_t tid = 2; tid <= 3; tid++) {
        start_thread(1, tid, 20, 30)->openmp.is_worker = true;
        timed(region, 4, 0, 0);
        tagged(region, OPENMP_WORK, IN(interior, 20) HELPER, 4);
        spend(RANK_BLOCKED, 6);
    }
    save_rank("x");
    judge(NULL);
    assert_int_equal(delays->count, 3);
    assert_near(blaming("output")->wait_s, 6);
    assert_near(blaming("small")->wait_s, 2);
    assert_near(blaming("halo")->wait_s, 4);
    assert_string_equal(code_function(&answer_profile()->code, blaming("halo")->cause_call)->name,
                        "MPI_Recv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(one_slow_thread_of_four),
        MADE_UP_TEST(a_slow_thread_that_changes),
        MADE_UP_TEST(a_thread_without_a_cpu_is_not_the_code_s_fault),
        MADE_UP_TEST(nor_is_kernel_time_without_samples),
        MADE_UP_TEST(lost_samples_leave_it_unclear),
        MADE_UP_TEST(a_sample_s_own_stall_blames_nothing),
        MADE_UP_TEST(a_lock_is_blamed_on_its_holder_at_another_line),
        MADE_UP_TEST(idle_workers_are_blamed_on_what_their_leader_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
