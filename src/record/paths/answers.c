/* Serves the threads that have come to an address that they do not know. */
#include <assert.h>
#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/scope.h"
#include "record/paths/state.h"

/* After so many frames in a row that the process has heard of, it is likely to know the rest. */
#define ENOUGH_TOLD 4

static_assert(PATH_BOXES <= 32, "a bit for each");

bool paths_listen(struct paths *paths)
{
    struct paths_memory *memory = paths->memory;
    const uint32_t questions = memory->questions;
    if (memory->is_stalled)
        memory->is_stalled = false;
    if (questions == paths->questions)
        return paths->waiting;
    paths->questions = questions;
    bool all_taken = true;
    for (unsigned i = 0; i < PATH_BOXES; i++) {
        const struct path_box *box = &memory->boxes[i];
        paths->asked[i] = box->asked;
        if (paths->asked[i] != box->answered)
            paths->waiting |= 1U << i;
        all_taken &= box->owner != 0;
    }
    /* A process can be killed while it waits. */
    for (unsigned i = 0; all_taken && i < PATH_BOXES; i++) {
        uint32_t owner = memory->boxes[i].owner;
        if ((pid_t)owner < 0 || (owner && kill((pid_t)owner, 0) && errno == ESRCH))
            atomic_compare_exchange_strong(&memory->boxes[i].owner, &owner, 0);
    }
    return paths->waiting;
}

bool paths_are_answerable(struct recording *recording)
{
    const struct paths *paths = recording->paths;
    for (unsigned i = 0; i < PATH_BOXES; i++) {
        if (!(paths->waiting >> i & 1))
            continue;
        const struct process *process =
            paths_heard_process(recording, (pid_t)paths->memory->boxes[i].question.pid);
        if (!process)
            return false;
        vector_for_each (thread, &recording->threads) {
            struct ring *ring = &(*thread)->sampler.ring;
            if ((*thread)->process == process && ring_refresh(ring) != ring->size)
                return false;
        }
    }
    return true;
}

struct copy {
    const uint64_t *words;
    uint64_t start, count;
};

static bool read_copy(void *context, uint64_t address, uint64_t *word)
{
    const struct copy *copy = context;
    const uint64_t index = (address - copy->start) / sizeof *word;
    if (index >= copy->count)
        return false;
    *word = copy->words[index];
    return true;
}

/* Goes on outwards through the copy of the stack, to spare further questions. A wrong turn does no
 * harm: each answer is true of its address, and the probe takes its own steps. */
static struct error *answer(struct recording *recording, struct path_box *box, uint32_t *count)
{
    struct paths *paths = recording->paths;
    const struct path_question question = box->question;
    struct copy copy = {box->stack, question.sp, MIN(question.copied, PATH_COPIED_WORDS)};
    const struct memory memory = {read_copy, &copy};
    struct registers registers = {.vector_length = paths->cpu.vector_length};
    registers_set(&registers, ARCH_SP, question.sp);
    registers_set(&registers, ARCH_FP, question.fp);
    uint64_t pc = question.pc, sp;
    bool interrupted = question.interrupted;
    box->answers[(*count)++] = (struct path_answer){.key = path_key(pc, interrupted)};

    struct address_space *space;
    TRY(paths_space(recording, &question, &space));
    for (uint32_t i = 0, told = 0; i < PATH_MAX_ANSWERS && told < ENOUGH_TOLD; i++) {
        struct site site;
        struct published *published = NULL;
        if (address_space_locate(space, pc - !interrupted, &site))
            TRY(paths_publish(paths, site, interrupted, &published));
        if (!published)
            break;
        box->answers[i] = (struct path_answer){path_key(pc, interrupted), published->site};
        *count = i + 1;
        told = published->told == question.view ? told + 1 : 0;
        published->told = question.view;

        const struct rule *rule = code_rule(site.code, site.address);
        interrupted = rule->kind == RULE_SIGNAL;
        if ((rule->kind != RULE_CALL && !interrupted) ||
            rule_apply(rule, &registers, &memory) != RULE_DONE ||
            registers_get(&registers, ARCH_SP, &memory, &sp) != RULE_DONE ||
            registers_get(&registers, ARCH_PC, &memory, &pc) != RULE_DONE)
            break;
        pc &= ~paths->cpu.signature;
    }
    return NULL;
}

void paths_answer(struct recording *recording)
{
    struct paths *paths = recording->paths;
    for (unsigned i = 0; paths->waiting; i++, paths->waiting >>= 1) {
        if (!(paths->waiting & 1))
            continue;
        struct path_box *box = &paths->memory->boxes[i];
        uint32_t count = 0;
        AUTO_ERROR struct error *error = answer(recording, box, &count);
        if (error)
            paths_tell(paths->memory, PATH_UNANSWERED);
        box->answer_count = count;
        box->answered = paths->asked[i];
        syscall(SYS_futex, &box->answered, FUTEX_WAKE, 1);
    }
}
