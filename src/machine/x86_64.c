/* x86-64 in AT&T's syntax, where the destination comes last: x87, SSE, AVX and AVX-512. */
#include "machine/syntax.h"

static bool is_memory(const char *operand)
{
    operand += *operand == '*';
    return *operand == '%' ? strchr(operand, ':') != NULL : *operand && !strchr("${", *operand);
}

static bool is_local(const char *memory)
{
    return strstr(memory, "(%rsp)") || strstr(memory, "(%rip)") || !strchr(memory, '(') ||
           (*memory == '-' && strstr(memory, "(%rbp)"));
}

static bool read_flow(const struct syntax *syntax, struct operation *operation)
{
    const char *name = syntax->name, *target = syntax->operands[0];
    bool computed = *target == '*';
    if (word_among(name, "ret retq ud2 ud1 hlt int3"))
        operation->flow = FLOW_STOP;
    else if (word_among(name, "call callq"))
        operation->flow = FLOW_CALL;
    else if (word_among(name, "jmp jmpq"))
        operation->flow = computed ? FLOW_INDIRECT : FLOW_JUMP;
    else if (word_among(name, "j* loop*"))
        operation->flow = FLOW_BRANCH;
    else
        return false;
    if (operation->flow != FLOW_STOP && !computed)
        operation->target = strtoull(target, NULL, 16);
    return true;
}

static void read_memory(const struct syntax *syntax, struct operation *operation)
{
    const char *name = syntax->name;
    for (size_t i = 0; i < syntax->count; i++) {
        if (!is_memory(syntax->operands[i]) || word_among(name, "lea leaq leal prefetch* clflush*"))
            continue;
        operation->local = is_local(syntax->operands[i]);
        if (i + 1 < syntax->count) {
            operation->loads = true;
        } else if (word_among(name, "v* mov* set* stos* pop* pextr* extract* kmov* fst* fist* "
                                    "fnst* stmxcsr")) {
            operation->stores = true;
        } else {
            operation->loads = true;
            operation->stores = word_among(name, "cmpxchg*") ||
                                !word_among(name, "cmp* test* bt btl btq push* mul* imul* div* "
                                                  "idiv* f* ldmxcsr");
        }
    }
}

/* Of the widest vector register, or 0. */
static uint16_t register_bits(const struct syntax *syntax)
{
    uint16_t bits = 0;
    for (size_t i = 0; i < syntax->count; i++) {
        const char *operand = syntax->operands[i];
        if (word_among(operand, "%xmm* %ymm* %zmm*"))
            bits = (uint16_t)MAX(bits, 128 << (operand[1] - 'x'));
    }
    return bits;
}

static void read_x87(const char *name, struct operation *operation)
{
    operation->flops =
        word_among(name, "fadd* fiadd* fsub* fisub* fmul* fimul* fdiv* fidiv* fsqrt");
    operation->divides = word_among(name, "fdiv* fidiv* fsqrt fprem*");
    if (operation->flops ||
        word_among(name, "fcom* fucom* fsin* fcos fptan fpatan fyl2* f2xm1 fprem* frndint fscale"))
        operation->work = WORK_FLOAT;
    else if (operation->loads || operation->stores)
        operation->work = WORK_MOVE;
}

/* The last two letters say whether it is packed or scalar, and the precision. */
static bool read_float(const char *name, uint16_t bits, struct operation *operation)
{
    size_t length = strlen(name);
    if (word_among(name, "cvt*")) {
        bool scalar = strstr(name, "ss2") || strstr(name, "sd2") || strstr(name, "sh2") ||
                      strstr(name, "si2");
        /* What is narrowed from memory is wider than the register that the text names. */
        bool halved = operation->loads &&
                      word_among(name, "cvtpd2ps cvtpd2psy cvtpd2dq cvtpd2dqy "
                                       "cvttpd2dq cvttpd2dqy") &&
                      (bits == 256 || name[length - 1] == 'y');
        operation->vector_bits = scalar ? 0 : (uint16_t)(bits << halved);
        return true;
    }
    /* With an operand in memory, a few names get a letter for its size. */
    length -= length && strchr("xyz", name[length - 1]);
    if (length < 4 || !strchr("ps", name[length - 2]) || !strchr("hsd", name[length - 1]))
        return false;
    unsigned each =
        word_among(name, "fmadd* fmsub* fnmadd* fnmsub* dp*")
            ? 2
            : word_among(name, "add* sub* mul* div* sqrt* min* max* hadd* hsub* rcp* rsqrt*");
    if (!each && !word_among(name, "cmp* comi* ucomi* round* rndscale* scalef* getexp* getmant* "
                                   "range* reduce* fixupimm* fpclass* exp2*"))
        return false;
    unsigned lane_bits = name[length - 1] == 'd' ? 64 : name[length - 1] == 's' ? 32 : 16;
    operation->vector_bits = name[length - 2] == 'p' ? bits : 0;
    operation->flops = (uint8_t)(each * MAX(operation->vector_bits / lane_bits, 1));
    operation->divides = word_among(name, "div* sqrt*");
    return true;
}

static void read_simd(const struct syntax *syntax, uint16_t bits, struct operation *operation)
{
    const char *name = syntax->name + (*syntax->name == 'v');
    bool memory = operation->loads || operation->stores;
    bool with_itself = !strcmp(syntax->operands[0], syntax->operands[1]);
    operation->gathers = word_among(name, "gather* pgather* scatter* pscatter*");
    if (read_float(name, bits, operation)) {
        operation->work = WORK_FLOAT;
    } else if (!memory &&
               word_among(name, with_itself ? "mov* xor* pxor* psub* pcmpeq*" : "mov*")) {
        operation->work = WORK_COPY;
    } else if (word_among(name,
                          "padd* psub* pmul* pmadd* pmin* pmax* pcmp* pabs* pavg* psad* psll* "
                          "psrl* psra* prol* pror* pand* por* pxor* pternlog* pdp* popcnt* "
                          "plzcnt* phadd* ptest* pclmul* aes*") &&
               !word_among(name, "pslldq psrldq")) {
        operation->work = WORK_INTEGER;
        operation->vector_bits = bits;
    } else if (memory) {
        operation->work = WORK_MOVE;
        if (operation->gathers || word_among(name, "movap* movup* movdq* movnt* lddqu maskmov* "
                                                   "pmaskmov* pmovsx* pmovzx* compress* expand*"))
            operation->vector_bits = bits;
    }
}

struct operation operation_of_x86_64(const struct syntax *syntax)
{
    struct operation operation = {0};
    const char *name = syntax->name;
    bool with_itself = syntax->count == 2 && !strcmp(syntax->operands[0], syntax->operands[1]);
    if (word_among(name, "(bad) .byte"))
        return (struct operation){.work = WORK_UNKNOWN};
    if (word_among(name, "nop*") || (with_itself && !strcmp(name, "xchg")))
        return (struct operation){.work = WORK_PADDING};
    if (read_flow(syntax, &operation))
        return operation;
    read_memory(syntax, &operation);
    uint16_t bits = register_bits(syntax);
    if (bits)
        read_simd(syntax, bits, &operation);
    else if (*name == 'f')
        read_x87(name, &operation);
    else if (word_among(name, "div* idiv*"))
        operation.divides = true;
    else if (!operation.loads && !operation.stores &&
             (word_among(name, "mov*") || (with_itself && !strcmp(name, "xor"))))
        operation.work = WORK_COPY;
    return operation;
}
