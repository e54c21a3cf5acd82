/* The kernel is called through syscall(), which is no cancellation point and which no tool wraps.
 */
#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/numbers.h"
#include "probe/memory.h"
#include "probe/paths/sites.h"

#define NAP (20 * MILLISECOND)
#define NAP_FOR_BOX MILLISECOND

/* Waiting gets a tenth of a process's time, and this much in advance. */
#define WAIT_SHARE 10
#define WAIT_ADVANCE (5 * SECOND)

_Thread_local uint64_t known_waited __attribute__((tls_model("initial-exec")));

static uint64_t now_ns(void)
{
    struct timespec now = {0};
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* Time in which several threads waited counts once. */
static void charge(struct known_sites *known, uint64_t start)
{
    const uint64_t end = now_ns(), charged = atomic_exchange(&known->waited_until_ns, end);
    const uint64_t spent = subtract_or_zero(end, MAX(start, charged)), due = known->due_ns;
    known->due_ns = MAX(due, start) + WAIT_SHARE * MIN(spent, PATH_PATIENCE_S * SECOND);
}

/* It waits for that signal anyway, and passes it on to nobody. */
static bool wake_recorder(struct paths_memory *memory)
{
    const long recorder = memory->recorder;
    return recorder > 0 && !syscall(SYS_kill, recorder, SIGCHLD);
}

/* Naps are counted and not timed, since the whole job may be suspended for a while. */
static bool may_nap(struct paths_memory *memory, uint64_t *patience_ns, uint64_t nap_ns)
{
    if (*patience_ns < nap_ns)
        memory->is_stalled = true;
    *patience_ns -= nap_ns;
    return !memory->is_stalled && wake_recorder(memory);
}

static struct path_box *claim_box(struct paths_memory *memory, uint64_t *patience_ns)
{
    const uint32_t tid = (uint32_t)syscall(SYS_gettid);
    for (;;) {
        for (struct path_box *box = memory->boxes; box < memory->boxes + PATH_BOXES; box++)
            if (!box->owner && atomic_compare_exchange_strong(&box->owner, &(uint32_t){0}, tid))
                return box;
        memory->questions++; /* has it look for the boxes of the dead */
        if (!may_nap(memory, patience_ns, NAP_FOR_BOX))
            return NULL;
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, NAP_FOR_BOX}, NULL);
    }
}

static bool await_answer(struct paths_memory *memory, struct path_box *box, uint64_t *patience_ns)
{
    const uint32_t number = ++box->asked;
    memory->questions++;
    for (uint32_t seen; (seen = box->answered) != number;) {
        if (!may_nap(memory, patience_ns, NAP))
            return false;
        syscall(SYS_futex, &box->answered, FUTEX_WAIT, seen, &(struct timespec){0, NAP});
    }
    return true;
}

static bool has_room(struct known_sites *known, uint64_t key)
{
    uint16_t entry;
    known_place(known, key, &entry);
    if (entry || known->count < KNOWN_MOST)
        return true;
    paths_tell(known->memory, PATH_CROWDED);
    return false;
}

static void learn(struct known_sites *known, struct path_answer answer, uint32_t edition)
{
    uint16_t entry, fresh = 0;
    for (_Atomic uint16_t *place; place = known_place(known, answer.key, &entry), !entry;) {
        if (!fresh) {
            const uint32_t count = ++known->count;
            if (count > KNOWN_MOST)
                return;
            fresh = (uint16_t)count;
            known->entries[fresh].key = answer.key;
        }
        atomic_compare_exchange_strong(place, &entry, fresh);
    }
    /* A slower thread must not put an older edition back. */
    if (known->entries[entry].edition >= edition)
        return;
    known->entries[entry].site = answer.site;
    known->entries[entry].garbage = 0;
    known->entries[entry].edition = edition;
}

static bool exchange(struct known_sites *known, const struct path_question *question,
                     uint32_t edition, const struct stack_view *view)
{
    uint64_t patience_ns = PATH_PATIENCE_S * SECOND;
    struct path_box *box = claim_box(known->memory, &patience_ns);
    if (!box)
        return false;
    box->question = *question;
    box->question.copied = stack_copy(view, question->sp, box->stack, PATH_COPIED_WORDS);
    const bool answered = await_answer(known->memory, box, &patience_ns);
    if (answered) {
        const uint32_t count = box->answer_count;
        for (uint32_t i = 0; i < MIN(count, PATH_MAX_ANSWERS) && box->answers[i].key; i++)
            learn(known, box->answers[i], edition);
    }
    box->owner = 0;
    return answered;
}

static bool try_asking(struct known_sites *known, struct path_question *question, uint32_t edition,
                       const struct stack_view *view)
{
    if (known->memory->recorder <= 0 || known->memory->is_stalled)
        return false;
    const uint64_t start = now_ns();
    if (known->due_ns > start + WAIT_SHARE * WAIT_ADVANCE || !memory_shares_pids())
        return false;
    question->pid = (uint32_t)syscall(SYS_getpid);
    question->view = known->identity + edition;
    /* A handler could jump away and leave the box taken, or fork and give it two owners. */
    uint64_t mask = UINT64_MAX;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, &mask, sizeof mask);
    const bool answered = exchange(known, question, edition, view);
    charge(known, start);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return answered;
}

void known_ask(struct known_sites *known, struct path_question *question, uint32_t edition,
               const struct stack_view *view)
{
    if (!has_room(known, path_key(question->pc, question->interrupted)))
        return;
    const int saved = errno;
    const uint64_t start = probe_ticks(), before = known_waited;
    if (!try_asking(known, question, edition, view))
        paths_tell(known->memory, PATH_UNANSWERED);
    known_waited = before + (probe_ticks() - start);
    errno = saved;
}
