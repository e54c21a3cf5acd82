#include "probe/paths/climb.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOWEST_CODE 4096
#define MOST_OWN_FRAMES 32
/* Wrong CFI can lead to a word that is new each time, and each would cost a question. */
#define MOST_GARBAGE 64

/* What nearly every step needs. FP is 0 if it is not known. */
struct frame {
    uint64_t pc, sp, fp;
    bool interrupted;
};

#define ESSENTIALS (REGISTER_BIT(ARCH_PC) | REGISTER_BIT(ARCH_SP) | REGISTER_BIT(ARCH_FP))

/* As they are at one instruction of the calling function. */
__attribute__((always_inline)) static inline void capture(struct registers *registers)
{
#ifdef __x86_64__
    __asm__ volatile("mov %%rbx, 8*3(%1); mov %%rbp, 8*6(%1); mov %%rsp, 8*7(%1)\n"
                     "mov %%r12, 8*12(%1); mov %%r13, 8*13(%1)\n"
                     "mov %%r14, 8*14(%1); mov %%r15, 8*15(%1)\n"
                     "1: lea 1b(%%rip), %%rax; mov %%rax, 8*16(%1)"
                     : "=m"(registers->value)
                     : "D"(registers->value)
                     : "rax", "memory");
#else
    __asm__ volatile("stp x19, x20, [%1, 8*19]\n stp x21, x22, [%1, 8*21]\n"
                     "stp x23, x24, [%1, 8*23]\n stp x25, x26, [%1, 8*25]\n"
                     "stp x27, x28, [%1, 8*27]\n str x29, [%1, 8*29]\n"
                     "mov x16, sp\n 1: adr x17, 1b\n stp x16, x17, [%1, 8*31]"
                     : "=m"(registers->value)
                     : "r"(registers->value)
                     : "x16", "x17", "memory");
#endif
    registers->known = ARCH_CALLEE_SAVED | ESSENTIALS;
    registers->in_memory = 0;
    registers->vector_length = 0;
}

static bool read_word(void *view, uint64_t address, uint64_t *value)
{
    return stack_read(view, address, value);
}

/* A stray write of the program's must not make us crash. */
static bool is_sound(const struct rule *rule)
{
    bool sound = rule->count <= ARCH_REGISTERS && rule->cfa.base < ARCH_REGISTERS;
    for (unsigned i = 0; sound && i < rule->count; i++)
        sound = rule->saved[i].target < ARCH_REGISTERS && rule->saved[i].base <= RULE_CFA;
    return sound;
}

/* Unlike the recorder, we can ask for the thread's own. */
static uint32_t vector_length(void)
{
    const int saved = errno;
    const long setting = syscall(SYS_prctl, PR_SVE_GET_VL, 0L, 0L, 0L, 0L);
    errno = saved;
    return setting < 0 ? 2 : (uint32_t)(setting & PR_SVE_VL_LEN_MASK) / 8;
}

static enum rule_outcome step_by_rule(const struct rule *rule, struct registers *registers,
                                      struct stack_view *view, struct frame *frame)
{
    const struct memory memory = {read_word, view};
    if (!is_sound(rule))
        return RULE_NO_MEMORY;
    if (ARCH_HAS_SCALED_FRAMES && !registers->vector_length)
        registers->vector_length = vector_length();
    const uint64_t sp = frame->sp;
    registers_set(registers, ARCH_PC, frame->pc);
    registers_set(registers, ARCH_SP, sp);
    registers_set(registers, ARCH_FP, frame->fp);
    enum rule_outcome outcome = rule_apply(rule, registers, &memory);
    if (outcome == RULE_DONE)
        outcome = registers_get(registers, ARCH_SP, &memory, &frame->sp);
    if (outcome == RULE_DONE)
        outcome = registers_get(registers, ARCH_PC, &memory, &frame->pc);
    if (registers_get(registers, ARCH_FP, &memory, &frame->fp) != RULE_DONE)
        frame->fp = 0;
    frame->interrupted = rule->kind == RULE_SIGNAL;
    return outcome == RULE_DONE && !frame->interrupted && frame->sp < sp ? RULE_NO_MEMORY : outcome;
}

static inline bool step_by_offsets(const struct path_site *site, bool by_sp,
                                   struct stack_view *view, struct frame *frame)
{
    const uint64_t cfa = (by_sp ? frame->sp : frame->fp) + (uint64_t)(int64_t)site->cfa_offset;
    const uint64_t pc_slot = cfa + (uint64_t)(int64_t)site->pc_offset;
    const uint64_t fp_slot = pc_slot + (uint64_t)(int64_t)site->fp_offset;
    if (pc_slot < frame->sp || !stack_read(view, pc_slot, &frame->pc))
        return false;
    /* Below SP, an epilogue has popped it. */
    if (site->fp_offset && fp_slot >= frame->sp && !stack_read(view, fp_slot, &frame->fp))
        return false;
    frame->sp = cfa;
    frame->interrupted = false;
    return true;
}

static inline bool is_current(const struct climb *climb, const struct known_site *entry)
{
    return atomic_load_explicit(&entry->edition, memory_order_acquire) >= climb->edition;
}

/* The frame's entry, or NULL. */
__attribute__((noinline)) RARE static struct known_site *ask(struct climb *climb,
                                                             struct frame frame,
                                                             const struct stack_view *view,
                                                             struct known_site *callee)
{
    struct path_question question = {
        .pc = frame.pc, .sp = frame.sp, .fp = frame.fp, .interrupted = frame.interrupted};
    if (callee->garbage > MOST_GARBAGE && callee != climb->known->entries) {
        climb->ending = PATH_ASTRAY;
        return NULL;
    }
    known_ask(climb->known, &question, climb->edition, view);
    struct known_site *entry =
        known_caller(climb->known, callee, path_key(frame.pc, frame.interrupted));
    if (!is_current(climb, entry))
        return NULL;
    callee->garbage += entry->site.number == PATH_NO_SITE;
    return entry;
}

/* Unless it is `thorough`, it keeps track of SP and FP only. False if that did not do. */
__attribute__((noinline)) static bool try_climb(struct climb *climb, bool thorough)
{
    struct registers registers;
    capture(&registers);
    struct known_sites *const known = climb->known;
    const struct paths_memory *const memory = known->memory;
    struct frame frame = {registers.value[ARCH_PC], registers.value[ARCH_SP],
                          registers.value[ARCH_FP], true};
    struct stack_view view = stack_view_at(frame.sp);
    enum rule_outcome outcome = RULE_DONE;
    struct known_site *entry = known->entries;
    uint64_t hash = 0;
    uint32_t count = 0;
    climb->ending = PATH_CUT;
    for (unsigned own = 0; count < climb->most && own < MOST_OWN_FRAMES;) {
        if (ARCH_HAS_LINK_REGISTER)
            frame.pc &= ~known->signature;
        if (UNLIKELY((int64_t)frame.pc < LOWEST_CODE)) {
            climb->ending = PATH_ASTRAY;
            break;
        }
        struct known_site *const callee = entry;
        entry = known_caller(known, callee, path_key(frame.pc, frame.interrupted));
        if (UNLIKELY(!is_current(climb, entry)) && !(entry = ask(climb, frame, &view, callee)))
            break;
        const struct path_site *site = &entry->site;
        if (UNLIKELY(site->number == PATH_NO_SITE)) {
            climb->ending = PATH_ASTRAY;
            break;
        }

        if (!count && site->is_probe) {
            own++;
        } else {
            if (climb->sites)
                climb->sites[count] = site->number;
            count++;
            hash = (hash ^ hash >> 32 ^ site->number) * HASH_FACTOR;
        }

        const enum path_step step = site->step;
        if (UNLIKELY(step == STEP_ROOT))
            climb->ending = PATH_COMPLETE;
        if (UNLIKELY(step <= STEP_ROOT || (step == STEP_BY_FRESH_FP && frame.fp != frame.sp)))
            break;
        if (LIKELY(step != STEP_BY_RULE && !thorough)) {
            registers.known = 0;
            if (!step_by_offsets(site, step == STEP_BY_SP, &view, &frame))
                break;
        } else {
            struct frame next = frame; /* lets the other stay in registers */
            outcome =
                step_by_rule(&memory->rules[site->rule % PATH_MAX_RULES], &registers, &view, &next);
            if (outcome != RULE_DONE)
                break;
            frame = next;
        }
    }
    climb->count = count;
    climb->hash = hash;
    return outcome != RULE_NO_REGISTER;
}

void climb_stack(struct climb *climb)
{
    if (UNLIKELY(!try_climb(climb, false)))
        try_climb(climb, true);
}
