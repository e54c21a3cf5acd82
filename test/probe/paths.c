/* Both sides of the probes' call paths in one process, held against the C library's backtrace. */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "../base/check.h"
#include "paths_hazards.h"
#include "record/paths/paths.h"

/* Last, since its `word` would be shadowed. */
#include "probe/paths/store.h"

#define APART __attribute__((noinline))
#define STACK_SIZE (256 * KIB)

static struct {
    struct identity identity;
    struct notices notices;
    struct preload preload;
    struct recording *recording;
    struct known_sites *known;
    pthread_t recorder;
    atomic_bool is_over;
} rig;
static pthread_mutex_t recorder_lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    uint32_t id;
    void *callers[PATH_MAX_FRAMES];
    int count;
    bool wants_oracle;
} seen;
static volatile int sink; /* keeps calls from becoming jumps */

static void *serve(void *wake)
{
    while (sigwaitinfo(wake, NULL), !rig.is_over) {
        pthread_mutex_lock(&recorder_lock);
        if (paths_listen(rig.recording->paths))
            paths_answer(rig.recording);
        pthread_mutex_unlock(&recorder_lock);
    }
    return NULL;
}

static void *map(size_t size, int flags, int fd)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

static int set_up(void **state)
{
    (void)state;
    static sigset_t wake;
    sigaddset(&wake, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &wake, NULL);
    elf_version(EV_CURRENT);
    rig.notices = (struct notices){.identity = &rig.identity, .raised = ~0U};
    assert_ok(recording_create(&rig.notices, &rig.recording));
    const int fd = memfd_create("paths", 0);
    assert_int_equal(ftruncate(fd, PATHS_LEAST_SIZE), 0);
    rig.preload = (struct preload){.paths.is_wanted = true,
                                   .paths.fd = fd,
                                   .paths_memory = map(PATHS_FILE_SIZE, MAP_SHARED, fd)};
    assert_non_null(paths_begin(rig.recording, &rig.preload));
    rig.known = map(sizeof *rig.known, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    rig.known->memory = rig.preload.paths_memory;
    rig.known->signature = rig.known->memory->signature;
    rig.known->edition = 1;
    rig.is_over = false;
    seen.wants_oracle = true;
    return pthread_create(&rig.recorder, NULL, serve, &wake);
}

static int tear_down(void **state)
{
    (void)state;
    rig.is_over = true;
    pthread_kill(rig.recorder, SIGCHLD);
    pthread_join(rig.recorder, NULL);
    paths_end(rig.recording->paths);
    recording_destroy(rig.recording);
    munmap(rig.known, sizeof *rig.known);
    munmap(rig.preload.paths_memory, PATHS_FILE_SIZE);
    return close(rig.preload.paths.fd);
}

APART static void look(void)
{
    struct climb climb = {.known = rig.known, .edition = rig.known->edition};
    errno = EDOM;
    seen.id = path_store(&climb, (struct path_setting){0}, rig.known->memory->word_limit);
    assert_int_equal(errno, EDOM);
    if (seen.wants_oracle)
        seen.count = backtrace(seen.callers, COUNT_OF(seen.callers));
    sink++;
}

static uint32_t node_of(uint32_t id)
{
    uint32_t node;
    pthread_mutex_lock(&recorder_lock);
    struct error *error = paths_resolve(rig.recording, id, &node);
    pthread_mutex_unlock(&recorder_lock);
    assert_ok(error);
    return node;
}

/* Root first. Returns how many there are. */
static int frames_seen(uint32_t frames[RANK_MAX_DEPTH])
{

    const uint32_t leaf = node_of(seen.id);
    const struct rank_node *nodes = rig.recording->rank.nodes.items;
    int count = 0;
    for (uint32_t at = leaf; at != RANK_ROOT_NODE; at = nodes[at].parent)
        count++;
    int left = count;
    for (uint32_t at = leaf; at != RANK_ROOT_NODE; at = nodes[at].parent)
        frames[--left] = nodes[at].frame;
    return count;
}

/* A frame's address is the last byte of its call, or else the very instruction. */
static bool is_at(uint32_t frame, void *address)
{
    Dl_info info;
    struct link_map *module;
    return frame != RANK_UNKNOWN_FRAME &&
           dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) &&
           (uintptr_t)address - module->l_addr - rig.recording->rank.frames.items[frame].address <=
               1;
}

/* Up to the frames of `look`, in which the two part: its own, and a sanitizer's backtrace. */
static void assert_as_backtrace(void)
{
    uint32_t frames[RANK_MAX_DEPTH];
    const int count = frames_seen(frames);
    int same = 0;
    while (same < MIN(count, seen.count) &&
           is_at(frames[same], seen.callers[seen.count - 1 - same]))
        same++;
    assert_in_range(seen.count - same, 1, 2);
    assert_in_range(count - same, 2, 5);
}

/* At most so many frames are left beyond those of `look`. */
static void assert_cut(int most)
{
    uint32_t frames[RANK_MAX_DEPTH];
    assert_in_range(frames_seen(frames), 3, 1 + 5 + most);
    assert_int_equal(frames[0], RANK_UNKNOWN_FRAME);
}

APART static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        look();
    sink++;
}

APART static void with_array(size_t size)
{
    _Alignas(128) volatile char aligned[128];
    volatile char *array = alloca(size);
    array[0] = aligned[0] = 1;
    descend(2);
    sink += array[0] + aligned[0];
}

static void *all_shapes(void *unused)
{
    const int depths[] = {0, 3, 900};
    for (size_t i = 0; i < COUNT_OF(depths); i++) {
        descend(depths[i]);
        assert_as_backtrace();
    }
    for (size_t size = 1; size < 6 * MIB; size *= 9) {
        with_array(size);
        assert_as_backtrace();
    }
    hazard_by_register(look);
    assert_as_backtrace();
    return unused;
}

TEST(paths_are_those_of_backtrace)
{
    all_shapes(state);
    pthread_attr_t roomy;
    pthread_t thread;
    pthread_attr_init(&roomy);
    pthread_attr_setstacksize(&roomy, 8 * MIB);
    assert_int_equal(pthread_create(&thread, &roomy, all_shapes, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&roomy);
}

TEST(a_path_has_one_id_and_costs_questions_once)
{
    uint32_t ids[6], questions[6];
    for (volatile int i = 0; i < 6; i++) {
        rig.known->edition += i == 4;
        descend(1 + i % 2);
        ids[i] = seen.id;
        questions[i] = rig.known->memory->questions;
    }
    assert_int_not_equal(ids[0], ids[1]);
    for (int i = 2; i < 6; i++)
        assert_int_equal(ids[i], ids[i - 2]);
    assert_int_equal(questions[3], questions[1]);
    assert_true(questions[4] > questions[3]);
}

static void on_signal(int number)
{
    descend(number - SIGUSR1 + 1);
    sink++;
}

TEST(paths_pass_signal_handlers)
{
    stack_t other = {map(STACK_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1), 0, STACK_SIZE}, before;
    sigaltstack(&other, &before);
    for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags}, NULL);
        raise(SIGUSR1);
        assert_as_backtrace();
    }
    sigaltstack(&before, NULL);
    munmap(other.ss_sp, STACK_SIZE);
}

TEST(wrong_cfi_cuts_the_path)
{
    seen.wants_oracle = false;
    void *guard = mmap(NULL, 64 * KIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    hazard_without_cfi(look);
    assert_cut(1);
    hazard_with_empty_cfi(look);
    assert_cut(1);
    void *const frame_pointers[] = {NULL, guard, (char *)guard + 3, (void *)-16, &seen};
    for (size_t i = 0; i < COUNT_OF(frame_pointers); i++) {
        hazard_with_wrong_frame(look, frame_pointers[i]);
        assert_cut(1);
    }
    munmap(guard, 64 * KIB);
}

TEST(ever_new_garbage_costs_few_questions)
{
    seen.wants_oracle = false;
    for (uintptr_t garbage = MIB; garbage < MIB + 1000; garbage++) {
        uintptr_t frame[2] = {0, garbage};
        hazard_with_wrong_frame(look, frame);
        assert_cut(1);
    }
    assert_in_range(rig.known->memory->questions, 1, 100);
}

static void on_coroutine(void)
{
    descend(3);
    sink++;
}

/* Its stack ends at a page that cannot be read, and the second is where the first's middle was. */
TEST(a_coroutine_has_its_own_frames)
{
    seen.wants_oracle = false;
    char *stack = map(3 * STACK_SIZE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    for (volatile size_t size = 2 * STACK_SIZE; size; size -= STACK_SIZE) {
        static ucontext_t outer, inner;
        mprotect(stack + size, STACK_SIZE, PROT_NONE);
        getcontext(&inner);
        inner.uc_stack = (stack_t){stack, 0, size};
        inner.uc_link = &outer;
        makecontext(&inner, on_coroutine, 0);
        rig.known->edition++;
        swapcontext(&outer, &inner);
        uint32_t frames[RANK_MAX_DEPTH];
        assert_in_range(frames_seen(frames), 1 + 5 + 2, 1 + 5 + 5);
    }
    munmap(stack, 3 * STACK_SIZE);
}

TEST(paths_get_shorter_as_room_runs_out)
{
    seen.wants_oracle = false;
    uint32_t frames[RANK_MAX_DEPTH];
    descend(2 * PATH_MAX_FRAMES);
    assert_int_equal(frames_seen(frames), 1 + PATH_MAX_FRAMES);
    for (int depth = 500; depth < 700; depth++)
        descend(depth);
    assert_int_equal(frames_seen(frames), 1 + PATH_FEW_FRAMES);
    assert_int_equal(rig.known->memory->news, PATH_CROWDED);

    rig.known->memory->last_id = PATH_MAX_IDS - 2;
    descend(1);
    assert_int_not_equal(seen.id, PATH_NONE);
    assert_int_equal(frames_seen(frames), 1);
}

TEST(the_boxes_of_the_dead_are_used_again)
{
    for (size_t i = 0; i < PATH_BOXES; i++)
        rig.known->memory->boxes[i].owner = INT32_MAX; /* above any pid */
    descend(1);
    assert_as_backtrace();
}

TEST(junk_in_the_memory_harms_neither_side)
{
    struct paths_memory *memory = rig.known->memory;
    seen.wants_oracle = false;
    hazard_by_register(look);
    pthread_mutex_lock(&recorder_lock);
    uint64_t random = 1;
    for (size_t at = offsetof(struct paths_memory, boxes); at < PATHS_LEAST_SIZE; at += 4)
        *(uint32_t *)((char *)memory + at) = (uint32_t)random_below(&random, 1U << at / 4 % 31);
    memory->questions++;
    assert_true(paths_listen(rig.recording->paths));
    paths_answer(rig.recording);
    memory->recorder = 0;
    pthread_mutex_unlock(&recorder_lock);
    hazard_by_register(look);
    for (uint32_t id = 0; id < 2 * PATH_MAX_IDS; id += 101)
        assert_in_range(node_of(id), 1, CALL_TREE_MAX_NODES);
}

#define ON_RIG(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_RIG(paths_are_those_of_backtrace),
        ON_RIG(a_path_has_one_id_and_costs_questions_once),
        ON_RIG(paths_pass_signal_handlers),
        ON_RIG(wrong_cfi_cuts_the_path),
        ON_RIG(ever_new_garbage_costs_few_questions),
        ON_RIG(a_coroutine_has_its_own_frames),
        ON_RIG(paths_get_shorter_as_room_runs_out),
        ON_RIG(the_boxes_of_the_dead_are_used_again),
        ON_RIG(junk_in_the_memory_harms_neither_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
