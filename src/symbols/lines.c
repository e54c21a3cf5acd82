#include "symbols/lines.h"

#include <dwarf.h>

struct line_program {
    struct cursor in;
    uint64_t instruction_size, line_range, opcode_base;
    int line_base;
    struct cursor operand_counts; /* of the standard opcodes, from 1 */
};

enum step {
    STEP_NOTHING,
    STEP_ROW,
    STEP_END
};

static bool read_header(struct line_program *program, struct cursor in)
{
    uint64_t length = cursor_u32(&in);
    size_t offset_size = length == UINT32_MAX ? 8 : 4;
    program->in = cursor_take(&in, offset_size == 8 ? cursor_u64(&in) : length);
    uint64_t version = cursor_unsigned(&program->in, 2);
    cursor_take(&program->in, version >= 5 ? 2 : 0); /* sizes of addresses and segments */
    struct cursor header = cursor_take(&program->in, cursor_unsigned(&program->in, offset_size));
    program->instruction_size = cursor_unsigned(&header, 1);
    cursor_take(&header, version >= 4 ? 2 : 1); /* operations per instruction, default_is_stmt */
    program->line_base = (int)(cursor_unsigned(&header, 1) ^ 0x80) - 0x80;
    program->line_range = cursor_unsigned(&header, 1);
    program->opcode_base = cursor_unsigned(&header, 1);
    program->operand_counts = cursor_take(&header, program->opcode_base - 1);
    return !header.failed && version >= 2 && version <= 5 && program->line_range;
}

/* Signed LEB128, modulo 2^32. */
static uint32_t read_signed(struct cursor *in)
{
    size_t before = in->left;
    uint64_t value = cursor_varint(in);
    size_t bits = 7 * (before - in->left);
    if (bits && bits < 32 && value >> (bits - 1))
        value |= UINT64_MAX << bits;
    return (uint32_t)value;
}

static enum step run_extended(struct cursor *in, struct line_row *state)
{
    struct cursor operands = cursor_take(in, cursor_varint(in));
    uint64_t opcode = cursor_unsigned(&operands, 1);
    if (opcode == DW_LNE_set_address)
        state->address = cursor_unsigned(&operands, operands.left == 4 ? 4 : 8);
    return opcode == DW_LNE_end_sequence ? STEP_END : STEP_NOTHING;
}

static enum step run_opcode(struct line_program *program, struct line_row *state)
{
    struct cursor *in = &program->in;
    uint64_t opcode = cursor_unsigned(in, 1);
    if (opcode >= program->opcode_base) {
        opcode -= program->opcode_base;
        state->address += opcode / program->line_range * program->instruction_size;
        state->line += (uint32_t)(program->line_base + (int)(opcode % program->line_range));
        return STEP_ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended(in, state);
    case DW_LNS_copy:
        return STEP_ROW;
    case DW_LNS_advance_pc:
        state->address += cursor_varint(in) * program->instruction_size;
        break;
    case DW_LNS_const_add_pc:
        state->address +=
            (255 - program->opcode_base) / program->line_range * program->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += cursor_unsigned(in, 2);
        break;
    case DW_LNS_advance_line:
        state->line += read_signed(in);
        break;
    case DW_LNS_set_file:
        state->file = (uint32_t)cursor_varint(in);
        break;
    default:
        for (unsigned count = program->operand_counts.at[opcode - 1]; count; count--)
            cursor_varint(in);
    }
    return STEP_NOTHING;
}

/* Keeps or drops the rows from `first` on. */
static struct error *end_sequence(struct line_table *table, size_t first, const struct ranges *code)
{
    size_t last = table->rows.count - 1;
    uint64_t start = table->rows.items[first].address;
    if (!ranges_find(code, start)) {
        table->rows.count = first;
        return NULL;
    }
    TRY(ranges_add(&table->sequences, start, table->rows.items[last].address, table->bounds.count));
    TRY(u32_vector_push(&table->bounds, (uint32_t)first));
    return u32_vector_push(&table->bounds, (uint32_t)last);
}

struct error *line_table_init(struct line_table *table, struct cursor in, const struct ranges *code,
                              bool *intact)
{
    struct line_program program;
    if (!(*intact = read_header(&program, in)))
        return NULL;
    const struct line_row initial = {.file = 1, .line = 1};
    struct line_row state = initial;
    size_t first = 0;
    while (program.in.left) {
        enum step step = run_opcode(&program, &state);
        if (step == STEP_NOTHING)
            continue;
        /* Of several rows for one address, the last describes the instruction. */
        if (table->rows.count > first &&
            table->rows.items[table->rows.count - 1].address == state.address)
            table->rows.count--;
        TRY(line_rows_push(&table->rows, state));
        if (step == STEP_END) {
            TRY(end_sequence(table, first, code));
            first = table->rows.count;
            state = initial;
        }
    }
    if (!(*intact = !program.in.failed && first == table->rows.count))
        line_table_deinit(table);
    ranges_finish(&table->sequences);
    return NULL;
}

void line_table_deinit(struct line_table *table)
{
    line_rows_deinit(&table->rows);
    ranges_deinit(&table->sequences);
    u32_vector_deinit(&table->bounds);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
    const struct range *sequence = ranges_find(&table->sequences, address);
    if (!sequence)
        return NULL;
    size_t low = table->bounds.items[sequence->value];
    for (size_t high = table->bounds.items[sequence->value + 1]; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (table->rows.items[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    return &table->rows.items[low];
}
