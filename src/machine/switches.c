/*
 *     cmp $0x6,%eax                     cmp w0, #0x6
 *     ja default                        b.hi default
 *     lea table(%rip),%rdx              adrp x1, page;  add x1, x1, #offset
 *     movslq (%rdx,%rax,4),%rax         ldrb w1, [x1, w0, uxtw]
 *     add %rdx,%rax                     adr x0, base;  add x1, x0, w1, sxtb #2
 *     jmp *%rax                         br x1
 *
 * The table's address is often loaded long before, outside a loop.
 */
#include "machine/switches.h"

#include "machine/syntax.h"

#define NEAR 12
#define FAR 4096
#define MOST_CASES 4096

/* A case starts at `base + (entry << shift)`. */
struct table {
    uint64_t address, base, count; /* the last is 0 if not known */
    unsigned size, shift;
    bool is_signed;
};

/* Goes back from `*at` to an instruction with one of these names, and with that destination unless
 * it is NULL. */
static bool find_before(const struct listing *listing, uint32_t *at, uint32_t reach,
                        const char *names, const char *destination, struct syntax *found)
{
    for (uint32_t i = *at; i-- > 0 && *at - i <= reach;) {
        syntax_init(found, listing->instructions.items[i].text);
        const char *written =
            listing->architecture == ARCHITECTURE_AARCH64 ? found->operands[0] : syntax_last(found);
        if (word_among(found->name, names) && (!destination || !strcmp(written, destination))) {
            *at = i;
            return true;
        }
    }
    return false;
}

static uint64_t number_in(const char *operand)
{
    return strtoull(operand + strcspn(operand, "-0123456789"), NULL, 0);
}

/* By the check of the index, or else by its mask. */
static uint64_t count_cases(const struct listing *listing, uint32_t jump)
{
    struct syntax found;
    uint32_t at = jump;
    bool checked =
        find_before(listing, &at, NEAR, "j* b b.* cbz cbnz tbz tbnz ret*", NULL, &found) &&
        word_among(found.name, "ja b.hi");
    if (checked ? !find_before(listing, &at, NEAR, "cmp*", NULL, &found)
                : !find_before(listing, &jump, jump - at ? jump - at : NEAR, "and", NULL, &found))
        return 0;
    const char *bound =
        listing->architecture == ARCHITECTURE_AARCH64 ? syntax_last(&found) : found.operands[0];
    return word_among(bound, "$* #*") && number_in(bound) < MOST_CASES ? number_in(bound) + 1 : 0;
}

static bool is_absolute_table(const char *operand)
{
    return strstr(operand, "(,") && strstr(operand, ",8)");
}

static bool find_x86_64_table(const struct listing *listing, uint32_t at, struct table *table)
{
    struct syntax jump, sum, load;
    syntax_init(&jump, listing->instructions.items[at].text);
    const char *target = jump.operands[0] + 1;
    if (*target == '%' && !find_before(listing, &at, NEAR, "add mov", target, &sum))
        return false;
    const char *source = *target == '%' ? sum.operands[0] : target;
    if (is_absolute_table(source)) {
        *table = (struct table){.address = number_in(source), .size = 8};
        return true;
    }
    if (*target != '%' || !word_among(sum.name, "add") ||
        !find_before(listing, &at, FAR, "lea", source, &load) ||
        !strstr(load.operands[0], "(%rip)"))
        return false;
    uint64_t address = listing->instructions.items[at + 1].address + number_in(load.operands[0]);
    *table = (struct table){.address = address, .base = address, .size = 4, .is_signed = true};
    return true;
}

static bool find_aarch64_table(const struct listing *listing, uint32_t at, struct table *table)
{
    struct syntax jump, sum, base, load, offset, page;
    syntax_init(&jump, listing->instructions.items[at].text);
    if (!find_before(listing, &at, NEAR, "add", jump.operands[0], &sum) ||
        !find_before(listing, &(uint32_t){at}, NEAR, "adr", sum.operands[1], &base) ||
        !find_before(listing, &at, NEAR, "ldrb ldrh ldr ldrsw", NULL, &load))
        return false;
    char holder[8] = "";
    const char *address = load.operands[1] + (*load.operands[1] == '[');
    memcpy(holder, address, MIN(strcspn(address, ",]"), sizeof holder - 1));
    if (!find_before(listing, &at, FAR, "add", holder, &offset) ||
        !find_before(listing, &at, FAR, "adrp", offset.operands[1], &page))
        return false;
    *table = (struct table){
        .address = number_in(page.operands[1]) + number_in(offset.operands[2]),
        .base = number_in(base.operands[1]),
        .size = word_among(load.name, "ldrb")   ? 1
                : word_among(load.name, "ldrh") ? 2
                                                : 4,
        .shift = strstr(sum.operands[3], "#2") ? 2 : 0,
        .is_signed = word_among(sum.operands[3], "sxt*") || word_among(load.name, "ldrsw"),
    };
    return true;
}

struct error *switch_follow(struct listing *listing, const struct symbol_module *module,
                            uint32_t jump)
{
    struct table table;
    bool arm = listing->architecture == ARCHITECTURE_AARCH64;
    if (!(arm ? find_aarch64_table : find_x86_64_table)(listing, jump, &table))
        return NULL;
    /* With no count, the first entry that is no instruction ends it. On aarch64 any would be one.
     */
    table.count = count_cases(listing, jump);
    uint64_t left = table.count || arm ? table.count : MOST_CASES;
    struct cursor in = symbol_module_bytes(module, table.address);
    for (; left && in.left >= table.size && listing->jumps.count < MOST_TABLE_JUMPS; left--) {
        uint64_t entry = cursor_unsigned(&in, table.size);
        uint64_t sign = table.is_signed ? UINT64_C(1) << (8 * table.size - 1) : 0;
        uint32_t to;
        if (listing_starts_at(listing, table.base + (((entry ^ sign) - sign) << table.shift), &to))
            TRY(table_jumps_push(&listing->jumps, (struct table_jump){jump, to}));
        else if (!table.count)
            break;
    }
    return NULL;
}
