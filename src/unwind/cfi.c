/*
 * A rule belongs to one address, so the PC is a constant when it is made. That reduces the DWARF
 * expressions in real code (PLT stubs, realigned stacks, signal frames) to base + offset with at
 * most one load, and none has to be interpreted per sample.
 */
#include "unwind/cfi.h"

#include <dwarf.h>

#include "base/numbers.h"
#include "base/scope.h"

#define CONSTANT (RULE_CFA + 1)

/* base + offset, or with `load`, *(base + offset) + addend. */
struct term {
    uint64_t base;
    bool load;
    uint64_t offset, addend;
    uint64_t scaled; /* so many vector lengths belong to the offset */
};

struct machine {
    struct term stack[8];
    size_t depth;
    bool is_value; /* the result is the register's value, not its address */
};

static bool push(struct machine *machine, uint64_t base, uint64_t offset)
{
    if (machine->depth == COUNT_OF(machine->stack))
        return false;
    machine->stack[machine->depth++] = (struct term){.base = base, .offset = offset};
    return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset, uint64_t pc)
{
    if (number == ARCH_PC)
        return push(machine, CONSTANT, pc + offset);
    if (number == ARCH_VECTOR_LENGTH && push(machine, CONSTANT, offset)) {
        machine->stack[machine->depth - 1].scaled = 1;
        return true;
    }
    return number < ARCH_REGISTERS && push(machine, number, offset);
}

static void add_constant(struct term *term, uint64_t constant)
{
    *(term->load ? &term->addend : &term->offset) += constant;
}

static bool combine(struct machine *machine, uint8_t atom)
{
    if (machine->depth < 2)
        return false;
    struct term right = machine->stack[--machine->depth];
    struct term *left = &machine->stack[machine->depth - 1];
    if (right.base != CONSTANT)
        return false;
    if (atom == DW_OP_plus || atom == DW_OP_minus) {
        add_constant(left, atom == DW_OP_plus ? right.offset : 0 - right.offset);
        left->scaled += atom == DW_OP_plus ? right.scaled : 0 - right.scaled;
        return !left->load || !right.scaled;
    }
    if (left->base != CONSTANT)
        return false;
    if (atom == DW_OP_mul && !(left->scaled && right.scaled)) {
        left->scaled = left->scaled * right.offset + right.scaled * left->offset;
        left->offset *= right.offset;
        return true;
    }
    if (left->scaled || right.scaled)
        return false;
    if (atom == DW_OP_and)
        left->offset &= right.offset;
    else if (atom == DW_OP_ge)
        left->offset = (int64_t)left->offset >= (int64_t)right.offset;
    else if (atom == DW_OP_shl && right.offset < 64)
        left->offset <<= right.offset;
    else
        return false;
    return true;
}

static bool execute(struct machine *machine, const Dwarf_Op *op, uint64_t pc)
{
    struct term *top = machine->depth ? &machine->stack[machine->depth - 1] : NULL;
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return push(machine, CONSTANT, op->atom - (unsigned)DW_OP_lit0);
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return push(machine, CONSTANT, op->number);
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return push_register(machine, op->atom - (unsigned)DW_OP_breg0, op->number, pc);
    switch (op->atom) {
    case DW_OP_call_frame_cfa:
        return push(machine, RULE_CFA, 0);
    case DW_OP_bregx:
        return push_register(machine, op->number, op->number2, pc);
    case DW_OP_regx:
        machine->is_value = true;
        return push_register(machine, op->number, 0, pc);
    case DW_OP_stack_value:
        machine->is_value = true;
        return true;
    case DW_OP_plus_uconst:
        if (top)
            add_constant(top, op->number);
        return top;
    case DW_OP_deref:
        if (!top || top->load || top->base == CONSTANT)
            return false;
        top->load = true;
        return true;
    default:
        return combine(machine, op->atom);
    }
}

static bool fits_32_bits(uint64_t value)
{
    return (int64_t)value == (int32_t)value;
}

static bool reduce(const Dwarf_Op *ops, size_t count, uint64_t pc, struct term *term,
                   bool *is_value)
{
    struct machine machine = {0};
    for (size_t i = 0; i < count; i++)
        if (!execute(&machine, &ops[i], pc))
            return false;
    if (!machine.depth)
        return false;
    *term = machine.stack[machine.depth - 1];
    *is_value = machine.is_value;
    return term->base != CONSTANT && fits_32_bits(term->offset) && fits_32_bits(term->addend);
}

static bool formula_init(struct rule_formula *formula, unsigned target, const struct term *term,
                         bool load)
{
    *formula = (struct rule_formula){(int32_t)term->offset, (uint8_t)target, (uint8_t)term->base,
                                     .load = load};
    return rule_formula_scale(formula, (int64_t)term->scaled);
}

static bool add_register(struct rule *rule, unsigned number, const Dwarf_Op *ops, size_t count,
                         uint64_t pc)
{
    struct term term;
    bool is_value;
    if (!reduce(ops, count, pc, &term, &is_value) || term.addend || (term.load && !is_value))
        return false;
    struct rule_formula formula;
    if (!formula_init(&formula, number, &term, term.load || !is_value))
        return false;
    /* That the caller's SP is the CFA goes without saying. */
    if (number != ARCH_SP || formula.base != RULE_CFA || formula.offset || formula.scaled ||
        formula.load)
        rule->saved[rule->count++] = formula;
    return true;
}

struct rule cfi_rule(Dwarf_CFI *cfi, uint64_t address, uint64_t *end)
{
    const struct rule none = {.kind = RULE_NONE};
    AUTO_FREE Dwarf_Frame *frame = NULL;
    bool signal_frame, is_value;
    Dwarf_Addr row_end;
    *end = address + 1;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
        return none;
    const int return_column = dwarf_frame_info(frame, NULL, &row_end, &signal_frame);
    if (return_column < 0 || return_column >= ARCH_REGISTERS)
        return none;

    struct rule rule = {.kind = signal_frame ? RULE_SIGNAL : RULE_CALL};
    Dwarf_Op scratch[3], *ops;
    size_t count;
    register_set wanted = signal_frame
                              ? ~(register_set)0
                              : ARCH_CALLEE_SAVED | REGISTER_BIT(ARCH_SP) | REGISTER_BIT(ARCH_PC);
    for (unsigned number = 0; number < ARCH_REGISTERS; number++) {
        if (!(wanted >> number & 1))
            continue;
        if (dwarf_frame_register(frame, number == ARCH_PC ? return_column : (int)number, scratch,
                                 &ops, &count))
            return none;
        if (!count && number == ARCH_PC) {
            if (ops)
                return (struct rule){.kind = RULE_ROOT};
            if (return_column == ARCH_PC)
                return none;
            rule.saved[rule.count++] =
                (struct rule_formula){.target = ARCH_PC, .base = (uint8_t)return_column};
        }
        /* "Undefined" counts as unchanged: libdw 0.188 says it of an untouched rbx. */
        if (count && !add_register(&rule, number, ops, count, address))
            return none;
    }

    struct term cfa;
    if (dwarf_frame_cfa(frame, &ops, &count) || !reduce(ops, count, address, &cfa, &is_value) ||
        cfa.base == RULE_CFA || !formula_init(&rule.cfa, 0, &cfa, cfa.load))
        return none;
    rule.cfa_addend = (int32_t)cfa.addend;
    /* Anything but register + offset can depend on the PC. */
    if (count == 1 && ops->atom == DW_OP_bregx)
        *end = MAX(*end, row_end);
    return rule;
}
