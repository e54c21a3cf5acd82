/*
 * A function must undo its frame before it returns, so any path from an instruction to a return
 * shows what that frame is:
 *
 *     PC -> ...
 *           ldp x29, x30, [sp, #16]     the return address is at SP + 24
 *           add sp, sp, #48             the caller's SP is SP + 48
 *           ret
 *
 * Values are formulas over the registers at the PC. Whatever else happens to x19 to x28 on the way
 * does not matter, since they must be loaded again before the return.
 */
#include "unwind/aarch64_code.h"

#define MAX_PATHS 8
#define MAX_LOOK_BACK 12
#define MAX_VENEER_BYTES 12 /* before its jump */
#define FIRST_SAVED 19
#define UNKNOWN ((struct rule_formula){.base = UINT8_MAX})

struct path {
    struct rule_formula value[ARCH_SP + 1];
    struct {
        struct rule_formula slot, value;
    } stored[ARCH_LR + 1];    /* the first time on this path */
    unsigned constant_holder; /* large frames have their size in a register; ARCH_SP for none */
    uint64_t constant;
    bool leaving; /* the frame was taken down since the last branch */
    bool may_guess;
    uint64_t last_lowered; /* where SP last went down */
};

static bool is_known(struct rule_formula value)
{
    return value.base != UNKNOWN.base;
}

static bool is_same(struct rule_formula a, struct rule_formula b)
{
    return !memcmp(&a, &b, sizeof a);
}

static struct rule_formula plus(struct rule_formula value, int64_t offset, int64_t scaled)
{
    offset += value.offset;
    value.offset = (int32_t)offset;
    return is_known(value) && !value.load && value.offset == offset &&
                   rule_formula_scale(&value, value.scaled + scaled)
               ? value
               : UNKNOWN;
}

static struct rule_formula frame_address(const struct path *path, unsigned number)
{
    return number == ARCH_SP || number == ARCH_FP ? path->value[number] : UNKNOWN;
}

static void assign_sum(struct path *path, unsigned to, unsigned from, int64_t offset,
                       int64_t scaled)
{
    if (to >= ARCH_FP)
        path->value[to] = to == ARCH_LR ? UNKNOWN : plus(frame_address(path, from), offset, scaled);
    path->leaving |= to == ARCH_SP && from == ARCH_SP && (offset > 0 || scaled > 0);
}

static void transfer(struct path *path, unsigned number, struct rule_formula slot, bool load)
{
    if (number < FIRST_SAVED || number > ARCH_LR)
        return;
    if (!load && !is_known(path->stored[number].slot)) {
        path->stored[number].slot = slot;
        path->stored[number].value = path->value[number];
    } else if (load && is_known(slot) && is_same(path->stored[number].slot, slot)) {
        path->value[number] = path->stored[number].value;
    } else if (load) {
        slot.load = is_known(slot);
        path->value[number] = slot;
    }
}

/* Loads and stores with a constant offset. False for other instructions. */
static bool step_memory(struct path *path, uint32_t word)
{
    const bool pair = (word & 0x3a000000) == 0x28000000, vector = a64_bits(word, 26, 1);
    unsigned mode = 0; /* 1 and 3 move the base: after the access, and before it */
    int64_t offset;
    if (pair) {
        mode = a64_bits(word, 23, 2);
        offset = (int64_t)a64_signed_bits(word, 15, 7) * (4 << (vector ? word >> 30 : word >> 31));
    } else if ((word & 0x3b200000) == 0x38000000) {
        mode = a64_bits(word, 10, 2);
        offset = a64_signed_bits(word, 12, 9);
    } else if (word >> 23 == 0x1f2) {
        offset = 8 * (int64_t)a64_bits(word, 10, 12);
    } else {
        return false;
    }
    const unsigned base = a64_bits(word, 5, 5);
    const bool whole = pair ? word >> 30 == 2 : word >> 30 == 3 && !a64_bits(word, 23, 1);
    const bool load = a64_bits(word, 22, pair ? 1 : 2);
    const struct rule_formula slot =
        whole ? plus(frame_address(path, base), mode == 1 ? 0 : offset, 0) : UNKNOWN;
    if (mode & 1)
        assign_sum(path, base, base, offset, 0);
    if (!vector)
        transfer(path, a64_bits(word, 0, 5), slot, load);
    if (!vector && pair)
        transfer(path, a64_bits(word, 10, 5), plus(slot, 8, 0), load);
    return true;
}

/* Any instruction that is no branch. */
static void step(struct path *path, uint32_t word)
{
    const unsigned to = a64_bits(word, 0, 5), from = a64_bits(word, 5, 5);
    const unsigned shift = 16 * a64_bits(word, 21, 2), holder = path->constant_holder;
    const int64_t sign = a64_bits(word, 30, 1) ? -1 : 1;
    if (to == holder || a64_bits(word, 10, 5) == holder)
        path->constant_holder = ARCH_SP;

    if (step_memory(path, word))
        return;
    if ((word & 0xbf800000) == 0x91000000) { /* add, sub: a constant */
        assign_sum(path, to, from, sign * (a64_bits(word, 10, 12) << 12 * a64_bits(word, 22, 1)),
                   0);
    } else if ((word & 0xbfe00000) == 0x8b200000) { /* add, sub: a register */
        bool known = holder != ARCH_SP && a64_bits(word, 16, 5) == holder &&
                     a64_bits(word, 10, 6) == 0x18 && path->constant <= INT32_MAX;
        assign_sum(path, to, known ? from : 0, known ? sign * (int64_t)path->constant : 0, 0);
    } else if ((word & 0xffa0f800) == 0x04205000) { /* addvl, addpl */
        assign_sum(path, to, a64_bits(word, 16, 5), 0,
                   (int64_t)a64_signed_bits(word, 5, 6) * (a64_bits(word, 22, 1) ? 1 : 8));
    } else if (word >> 23 == 0x1a5 && to < FIRST_SAVED) { /* movz */
        path->constant_holder = to;
        path->constant = (uint64_t)a64_bits(word, 5, 16) << shift;
    } else if (word >> 23 == 0x1e5 && to == holder) { /* movk */
        path->constant_holder = to;
        path->constant &= ~(UINT64_C(0xffff) << shift);
        path->constant |= (uint64_t)a64_bits(word, 5, 16) << shift;
    } else if ((word & 0x1f800000) == 0x12000000 &&
               a64_bits(word, 29, 2) != 3) { /* and, orr, eor */
        assign_sum(path, to, 0, 0, 0);
    } else if ((word & 0xbe800000) == 0x0c800000) { /* ld1, st1 that move their base */
        assign_sum(path, from, 0, 0, 0);
    } else if (to != ARCH_SP &&
               ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000 ||
                (word & 0x0e400000) == 0x08400000)) { /* other integer results */
        assign_sum(path, to, 0, 0, 0);
    }
}

static bool rule_from(const struct path *path, struct rule *rule)
{
    const struct rule_formula cfa = path->value[ARCH_SP];
    if (!is_known(cfa) || cfa.offset < 0 || cfa.scaled < 0)
        return false;
    *rule = (struct rule){.kind = RULE_CALL, .cfa = cfa};
    for (unsigned number = FIRST_SAVED; number <= ARCH_LR; number++) {
        struct rule_formula value = path->value[number];
        if (is_same(value, (struct rule_formula){.base = (uint8_t)number})) {
            if (number != ARCH_LR)
                continue;
        } else if (!value.load || (value.base == ARCH_SP && value.offset < 0)) {
            return false;
        } else if (value.base == cfa.base) {
            value.load = false;
            if (!is_known(value = plus(value, -cfa.offset, -cfa.scaled)))
                return false;
            value.base = RULE_CFA;
            value.load = true;
        }
        value.target = (uint8_t)(number == ARCH_LR ? ARCH_PC : number);
        rule->saved[rule->count++] = value;
    }
    return true;
}

/* Each branch goes forwards first, as returns tend to come last, and then each way in turn. */
static bool takes_branch(bool turns[1024], uint64_t address, int64_t distance)
{
    bool *turn = &turns[address / 4 % 1024];
    *turn = !*turn;
    return *turn == (distance > 0);
}

static bool ends_function(struct a64_reader *reader, uint64_t address)
{
    const uint64_t next = function_starts_next(&reader->code->starts, address);
    do
        address += 4;
    while (address < next && a64_read(reader, address) == A64_NOP);
    return address == next;
}

/* Whether a jump by a register is a tail call. A switch looks the same, and may use x16 or x17. */
static bool is_tail_call(struct a64_reader *reader, uint64_t address, unsigned by,
                         const struct path *path)
{
    if (path->leaving)
        return true;
    if (by != 16 && by != 17)
        return false;
    uint64_t target;
    for (uint64_t back = 4; back <= MAX_VENEER_BYTES; back += 4)
        if (a64_stub_at(reader, address - back, &target) != A64_NO_STUB)
            return true;
    return code_is_stub(reader->code, address) || (path->may_guess && path->value[ARCH_LR].load);
}

static bool follow(struct a64_reader *reader, uint64_t address, struct path *path, bool *turns,
                   int *steps)
{
    for (; --*steps > 0; address += 4) {
        const uint32_t word = a64_read(reader, address), by = a64_bits(word, 5, 5);
        const struct rule_formula sp = path->value[ARCH_SP];
        int64_t distance = 0;
        switch (a64_flow_of(word, &distance)) {
        case A64_NEXT:
            step(path, word);
            if (path->value[ARCH_SP].offset < sp.offset)
                path->last_lowered = address;
            continue;
        case A64_JUMP_IF:
            /* A loop that probes the stack lowers SP by more than one turn shows. */
            if (distance < 0 && address - path->last_lowered <= (uint64_t)-distance)
                path->value[ARCH_SP] = UNKNOWN;
            if (takes_branch(turns, address, distance))
                address += (uint64_t)distance - 4;
            break;
        case A64_JUMP:
            address += (uint64_t)distance - 4;
            break;
        case A64_CALL:
        case A64_CALL_BY_REGISTER:
            if (ends_function(reader, address))
                return false;
            /* This spoils most other paths past a call that never returns. */
            path->value[ARCH_LR] = UNKNOWN;
            path->constant_holder = ARCH_SP;
            break;
        case A64_JUMP_BY_REGISTER:
            return is_tail_call(reader, address, by, path);
        case A64_RETURN:
            return by >= ARCH_LR;
        case A64_TRAP:
            return false;
        }
        path->leaving = false;
    }
    return false;
}

static struct path path_start(void)
{
    struct path path = {.constant_holder = ARCH_SP};
    for (unsigned number = 0; number <= ARCH_SP; number++)
        path.value[number].base = (uint8_t)number;
    for (unsigned number = 0; number <= ARCH_LR; number++)
        path.stored[number].slot = UNKNOWN;
    return path;
}

bool a64_rule_by_path(struct a64_reader *reader, uint64_t address, bool may_guess, int *steps,
                      struct rule *rule)
{
    struct path start = path_start(), before = start;
    int64_t distance;
    for (uint64_t at = address - 4; address - at <= UINT64_C(4) * MAX_LOOK_BACK; at -= 4) {
        const uint32_t word = a64_read(reader, at);
        if (a64_flow_of(word, &distance) != A64_NEXT)
            break;
        step(&before, word);
        /* The stubs that bind a symbol push two registers, and leave them to the loader. */
        if (word == 0xa9bf7bf0 || word == 0xa9bf0fe2) {
            *rule = rule_at_entry;
            rule->cfa.offset = 16;
            if (code_is_stub(reader->code, address))
                return true;
        }
    }
    start.leaving = before.leaving;
    start.may_guess = may_guess;

    bool turns[1024] = {0};
    for (unsigned paths = 0; paths < MAX_PATHS; paths++) {
        struct path path = start;
        if (follow(reader, address, &path, turns, steps) && rule_from(&path, rule))
            return true;
    }
    return false;
}
