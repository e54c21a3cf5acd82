/* aarch64, where the destination comes first: scalar floating point, NEON and SVE. */
#include <ctype.h>

#include "machine/syntax.h"

#define SVE_GRANULE_BITS 128

/* All zeroes for what is no vector. */
struct shape {
    unsigned bits, lanes;
    bool scalable;
};

/* "v0.2d", "{v0.4s, v1.4s}", "q3" and "z1.s" are vectors; "d0" and "v2.d[1]" are not. */
static struct shape shape_of(const char *operand)
{
    static const char sizes[] = "bhsdq";
    operand += strspn(operand, "{ ");
    if (!*operand || !isdigit((unsigned char)operand[1]) || strchr(operand, '['))
        return (struct shape){0};
    const char *dot = strchr(operand, '.');
    char *letter = "";
    unsigned lanes = dot ? (unsigned)strtoul(dot + 1, &letter, 10) : 0;
    const char *size = *letter ? strchr(sizes, *letter) : NULL;
    unsigned lane_bits = size ? 8U << (size - sizes) : SVE_GRANULE_BITS;
    if (*operand == 'z')
        return (struct shape){0, SVE_GRANULE_BITS / lane_bits, true};
    if (*operand == 'q')
        return (struct shape){128, 1, false};
    if (*operand == 'v' && lanes > 1 && lanes <= 128 / lane_bits)
        return (struct shape){lanes * lane_bits, lanes, false};
    return (struct shape){0};
}

/* SVE's comparisons and reductions have their vectors further on. NEON's reductions end a loop. */
static struct shape shape_of_work(const struct syntax *syntax)
{
    for (size_t i = 0; i < syntax->count; i++)
        if (shape_of(syntax->operands[i]).scalable)
            return shape_of(syntax->operands[i]);
    return shape_of(syntax->operands[0]);
}

static bool read_flow(const struct syntax *syntax, struct operation *operation)
{
    const char *name = syntax->name;
    if (word_among(name, "ret* brk udf hlt"))
        operation->flow = FLOW_STOP;
    else if (word_among(name, "bl blr*"))
        operation->flow = FLOW_CALL;
    else if (word_among(name, "br braa* brab*"))
        operation->flow = FLOW_INDIRECT;
    else if (word_among(name, "b"))
        operation->flow = FLOW_JUMP;
    else if (word_among(name, "b.* bc.* cbz cbnz tbz tbnz"))
        operation->flow = FLOW_BRANCH;
    else
        return false;
    if (word_among(name, "bl") || operation->flow == FLOW_JUMP || operation->flow == FLOW_BRANCH)
        operation->target = strtoull(syntax_last(syntax), NULL, 16);
    return true;
}

static void set_width(struct operation *operation, enum work work, struct shape shape)
{
    operation->work = work;
    operation->vector_bits = (uint16_t)shape.bits;
    operation->scalable = shape.scalable;
}

static void read_memory(const struct syntax *syntax, struct operation *operation)
{
    const char *name = syntax->name, *address = "";
    for (size_t i = 0; i < syntax->count; i++)
        if (*syntax->operands[i] == '[')
            address = syntax->operands[i];
    bool atomic = word_among(name, "cas* swp* ldadd* ldclr* ldeor* ldset*");
    operation->loads = atomic || *name == 'l';
    operation->stores = atomic || *name == 's';
    operation->local = !*address || word_among(address, "[sp] [sp,* [x29] [x29,*");
    operation->gathers = strstr(address, "[z") || strstr(address, " z");
    if (word_among(name, "ld1r* ld2r ld3r ld4r")) /* one value for all lanes */
        operation->work = WORK_MOVE;
    else if (word_among(syntax->operands[0], "{* b* h* s* d* q* z*"))
        set_width(operation, WORK_MOVE, shape_of(syntax->operands[0]));
}

static unsigned flops_of_lane(const char *name)
{
    if (word_among(name, "fmla* fmls* fmad* fmsb fmsub fnmla fnmls fnmad* fnmsb fnmsub fcmla "
                         "frecps frsqrts bfmlal*"))
        return 2;
    return word_among(name, "fadd* fsub* fmul* fnmul fdiv* fsqrt fmin* fmax* fabd fcadd frecpe "
                            "frsqrte");
}

struct operation operation_of_aarch64(const struct syntax *syntax)
{
    struct operation operation = {0};
    const char *name = syntax->name;
    struct shape shape = shape_of_work(syntax);
    if (read_flow(syntax, &operation))
        return operation;
    operation.divides = word_among(name, "fdiv* fsqrt sdiv* udiv*");
    if (word_among(name, ".inst .word .byte")) {
        operation.work = WORK_UNKNOWN;
    } else if (word_among(name, "nop")) {
        operation.work = WORK_PADDING;
    } else if (word_among(name, "ld* st* cas* swp*")) {
        read_memory(syntax, &operation);
    } else if (word_among(name, "mov* fmov mvni adrp")) {
        operation.work = WORK_COPY;
    } else if (word_among(name, "fabs fneg fcsel dup ins ext zip* uzp* trn* rev* tbl tbx sel bsl "
                                "bit bif splice last* clast*")) {
        operation.work = WORK_OTHER;
    } else if (word_among(name, "f* scvtf ucvtf bfmlal* bfdot bfmmla bfcvt*")) {
        set_width(&operation, WORK_FLOAT, shape);
        operation.flops = (uint8_t)(flops_of_lane(name) * MAX(shape.lanes, 1));
    } else if (shape.lanes) {
        set_width(&operation, WORK_INTEGER, shape);
    }
    return operation;
}
