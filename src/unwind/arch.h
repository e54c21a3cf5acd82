/* What differs between machines. Programs are unwound where they run, so this is the host's. */
#ifndef RANKPROF_UNWIND_ARCH_H
#define RANKPROF_UNWIND_ARCH_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__aarch64__)
#include "unwind/aarch64.h"
#else
#include "unwind/x86_64.h"
#endif

/* A set of registers, by their DWARF numbers. */
#define REGISTER_BIT(number) ((register_set)1 << (number))

/* The DWARF number of the n-th register in a sample. */
unsigned arch_sampled_register(unsigned n);

/* What a sample does not tell about the processor. All zeroes is one without these features. */
struct arch_cpu {
    uint64_t signature;      /* the bits of a return address that are no part of the address */
    uint32_t vector_length;  /* in words of 64 bits */
    uint32_t longest_vector; /* that a program can ask for */
};

/* As the calling thread sees it, and so as a program that it starts does at first. */
struct arch_cpu arch_cpu_here(void);

enum arch_call {
    ARCH_NO_CALL,
    ARCH_DIRECT_CALL,
    ARCH_INDIRECT_CALL,
};

/* What the bytes before a return address end in. x86 cannot be decoded backwards for certain, so a
 * direct call counts only if its target, relative to the return address, is within the bounds. */
enum arch_call arch_call_before(const uint8_t bytes[ARCH_CALL_BYTES], int64_t lowest,
                                int64_t highest, int64_t *target);

struct code;
struct rule;

/* Whether the linker put a jump to a distant function here, outside its tables of stubs. */
bool arch_is_veneer(struct code *code, uint64_t address);

/* Mends what CFI says of an address, or fails to say. False if the rule stays as it is. */
bool arch_mend_rule(struct code *code, uint64_t address, const struct rule *rule,
                    struct rule *mended);

#endif
