/*
 * What the unwinder knows about the code of one ELF file, worked out once per address.
 * Addresses are the file's virtual addresses. Running out of memory makes answers "unknown".
 */
#ifndef RANKPROF_UNWIND_CODE_H
#define RANKPROF_UNWIND_CODE_H

#include <elfutils/libdw.h>

#include "base/map.h"
#include "binary/binary.h"
#include "unwind/rule.h"

/* Fetches instructions. Not taken from the mapped file, whose pages would then count as ours. */
typedef bool code_reader(void *context, uint64_t file_offset, void *bytes, size_t size);

struct code_range {
    uint64_t start, end;
    uint64_t file_offset;
};
DEFINE_VECTOR(code_ranges, struct code_range);

/* Addresses that are known to share a rule. */
struct code_row {
    uint64_t start;
    uint32_t size, rule;
};
DEFINE_VECTOR(code_rows, struct code_row);

struct code_facts {
    uint32_t rule;  /* index plus 1, or 0 until asked */
    uint32_t call;  /* enum arch_call plus 1, or 0 until asked */
    int32_t target; /* of a direct call, from its return address */
    uint32_t tag;   /* see site_tag */
};
DEFINE_MAP(code_sites, uint64_t, struct code_facts);
DEFINE_MAP(code_rules, struct rule, bool);

/* What the search for a leaf's caller made of a return address, so far above SP. */
struct code_question {
    uint64_t leaf;
    const struct code *code;
    uint64_t address, offset;
};
struct code_verdict {
    uint64_t call; /* in the program */
    uint32_t rule; /* index plus 1, or 0 for none */
    uint8_t edge;
    bool hopeless;
};
DEFINE_MAP(code_verdicts, struct code_question, struct code_verdict);

/* All zeroes is code about which nothing is known. */
struct code {
    Elf *elf;
    code_reader *read;
    void *context;
    uint64_t entry;
    struct code_ranges segments, stubs;
    struct function_starts starts;
    Dwarf_CFI *eh_frame;
    bool debug_frame_unread;
    Dwarf *dwarf;
    struct code_rows rows; /* sorted */
    struct code_sites sites;
    struct code_rules rules;
    struct code_verdicts verdicts;
};

/* `elf` must outlive the code. */
MUST_USE struct error *code_init(struct code *code, Elf *elf, code_reader *read, void *context);
void code_deinit(struct code *code);

/* The executable segment that holds an address, or NULL. */
const struct code_range *code_segment(const struct code *code, uint64_t address);

/* Whether an address is in one of the linker's tables of stubs. */
bool code_is_stub(const struct code *code, uint64_t address);

/* Instructions, up to the end of a segment. */
bool code_read(struct code *code, uint64_t address, void *bytes, size_t size);

/* Valid until the next call for this code. */
const struct rule *code_rule(struct code *code, uint64_t address);

/* An instruction, by one of its bytes. That of a caller is the last byte of its call. */
struct site {
    struct code *code;
    uint64_t address;
};

/* A number that the caller may keep with a site, 0 at first, to spare itself a table. NULL for lack
 * of memory. Valid until the next call for this code. */
uint32_t *site_tag(struct site site);

bool site_is_call(struct site site);

enum edge {
    EDGE_MISMATCH, /* no call, or one to another function, which may have jumped on */
    EDGE_POSSIBLE, /* through a pointer or a PLT stub */
    EDGE_PROVEN,
};

/* Whether the call at `caller` leads to the function that holds `callee`. */
enum edge site_edge(struct site caller, struct site callee);

#endif
