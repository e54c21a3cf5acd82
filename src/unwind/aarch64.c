#include <sys/prctl.h>

#include "base/cursor.h"
#include "unwind/aarch64_code.h"
#include "unwind/cfi.h"

/* Where the kernel's signal frame holds x0, which x1 to x30, SP and PC follow: past the siginfo,
 * the head of the ucontext and the fault's address. */
#define SIGNAL_REGISTERS (128 + 176 + 8)

#define MAX_VECTOR_BYTES 256

/* CFI that describes epilogues needs no more checking than this. */
#define SHORT_PATH 256

/* In a smaller function, a path that outlasts A64_LONG_PATH is an endless loop. */
#define LARGE_FUNCTION (16 * KIB)

const struct rule rule_at_entry = {
    .kind = RULE_CALL,
    .count = 1,
    .cfa = {.base = ARCH_SP},
    .saved = {{.target = ARCH_PC, .base = ARCH_LR}},
};

const struct rule rule_by_frame_pointer = {
    .kind = RULE_CALL,
    .count = 2,
    .cfa = {.base = ARCH_FP, .offset = 16},
    .saved = {RULE_SAVED_AT(ARCH_PC, -8), RULE_SAVED_AT(ARCH_FP, -16)},
};

unsigned arch_sampled_register(unsigned n)
{
    return n;
}

struct arch_cpu arch_cpu_here(void)
{
    /* The signature has the bits that the kernel's size of address space leaves. xpaclri clears
     * just those, and does nothing on a processor that cannot sign. Bit 55 marks the kernel. */
    const uint64_t user = ~(UINT64_C(1) << 55);
    uint64_t address;
    __asm__("mov x30, %1\n\thint #7\n\tmov %0, x30" : "=r"(address) : "r"(user) : "x30");
    struct arch_cpu cpu = {.signature = user & ~address};
    const int setting = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    if (setting < 0)
        return cpu;
    cpu.vector_length = (uint32_t)(setting & PR_SVE_VL_LEN_MASK) / 8;
    /* Asking for the next exec changes nothing now, and the second call withdraws the request. */
    const int longest = prctl(PR_SVE_SET_VL, MAX_VECTOR_BYTES | PR_SVE_SET_VL_ONEXEC, 0, 0, 0);
    prctl(PR_SVE_SET_VL, setting, 0, 0, 0);
    cpu.longest_vector =
        (uint32_t)(longest < 0 ? MAX_VECTOR_BYTES : longest & PR_SVE_VL_LEN_MASK) / 8;
    return cpu;
}

enum arch_call arch_call_before(const uint8_t bytes[ARCH_CALL_BYTES], int64_t lowest,
                                int64_t highest, int64_t *target)
{
    struct cursor in = cursor_over(bytes, ARCH_CALL_BYTES);
    enum a64_flow flow = a64_flow_of(cursor_u32(&in), target);
    if (flow != A64_CALL)
        return flow == A64_CALL_BY_REGISTER ? ARCH_INDIRECT_CALL : ARCH_NO_CALL;
    *target -= 4;
    return *target >= lowest && *target < highest ? ARCH_DIRECT_CALL : ARCH_NO_CALL;
}

bool arch_is_veneer(struct code *code, uint64_t address)
{
    uint64_t target;
    return a64_stub_at(&(struct a64_reader){.code = code}, address, &target) != A64_NO_STUB;
}

/* mov x8, #__NR_rt_sigreturn; svc #0. The vdso's CFI for it is missing or gives too little. */
static bool ends_signal(struct a64_reader *reader, uint64_t address)
{
    if (a64_read(reader, address) == 0xd4000001)
        address -= 4;
    return a64_read(reader, address) == 0xd2801168 && a64_read(reader, address + 4) == 0xd4000001;
}

static struct rule signal_rule(void)
{
    struct rule rule = {.kind = RULE_SIGNAL, .count = ARCH_REGISTERS, .cfa = {.base = ARCH_SP}};
    for (int number = 0; number < ARCH_REGISTERS; number++)
        rule.saved[number] =
            (struct rule_formula)RULE_SAVED_AT((uint8_t)number, SIGNAL_REGISTERS + 8 * number);
    return rule;
}

/* No function saves registers in its caller's frame. The CFI of glibc's lazy binding says so, as it
 * leaves out what the PLT pushed. So does a libdw that takes DW_CFA_AARCH64_negate_ra_state for
 * SPARC's DW_CFA_GNU_window_save, which has the same number. */
static bool is_impossible(const struct rule *rule)
{
    for (const struct rule_formula *at = rule->saved; at < rule->saved + rule->count; at++)
        if (at->load && at->base == RULE_CFA && at->offset >= 0 && at->scaled >= 0)
            return true;
    return false;
}

/* Before version 15, clang describes only a function's body: its CFI is late in the prologue, and
 * stays on through the epilogue and into blocks that have no frame. */
static bool contradicts(const struct rule *path, const struct rule *cfi)
{
    const struct rule_formula *pc = rule_formula_for(cfi, ARCH_PC);
    return rule_formula_for(path, ARCH_PC)->load != (pc && pc->load) ||
           (path->cfa.base == cfi->cfa.base &&
            (path->cfa.offset != cfi->cfa.offset || path->cfa.scaled != cfi->cfa.scaled));
}

/* Such CFI keeps the body's rule up to the function's end. */
static bool may_be_stale(struct code *code, uint64_t address)
{
    uint64_t end, unused;
    return cfi_rule(code->eh_frame, address, &end).kind == RULE_NONE ||
           end >= function_starts_next(&code->starts, address) ||
           cfi_rule(code->eh_frame, end, &unused).kind == RULE_NONE;
}

static bool is_in_large_function(const struct code *code, uint64_t address)
{
    return function_starts_next(&code->starts, address) -
               function_starts_find(&code->starts, address) >
           LARGE_FUNCTION;
}

bool arch_mend_rule(struct code *code, uint64_t address, const struct rule *rule,
                    struct rule *mended)
{
    const bool interrupted = address % 4 == 0;
    const bool usable = rule->kind == RULE_CALL && !is_impossible(rule);
    if (rule->kind == RULE_ROOT || (usable && !interrupted && !rule_is_empty(rule)))
        return false;
    /* A program's first page fault comes one instruction before CFI says that this is the root. */
    uint64_t end;
    if (address == code->entry &&
        (*mended = cfi_rule(code->eh_frame, address + 4, &end)).kind == RULE_ROOT)
        return true;
    struct a64_reader reader = {.code = code};
    const uint64_t next = a64_resumes_at(address);
    if (ends_signal(&reader, next)) {
        *mended = signal_rule();
        return true;
    }
    if (rule->kind == RULE_SIGNAL)
        return false;
    const bool framed = usable && !rule_is_empty(rule);
    int steps = framed ? SHORT_PATH : A64_LONG_PATH;
    bool found = a64_rule_by_path(&reader, next, !framed, &steps, mended), doubted = false;
    if (!found && framed && steps <= 0 && may_be_stale(code, address)) {
        steps = A64_LONG_PATH;
        found = a64_rule_by_path(&reader, next, false, &steps, mended);
        doubted = steps <= 0 && is_in_large_function(code, address);
    }
    if (found) {
        mended->undescribed = rule->kind == RULE_NONE;
        return !usable || contradicts(mended, rule);
    }
    *mended = (struct rule){.kind = RULE_NONE};
    return !usable || doubted;
}
