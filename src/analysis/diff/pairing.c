#include "analysis/diff/pairing.h"

#include <limits.h>

#include "base/scope.h"

#define UNPAIRED UINT32_MAX

/* What is known of a function. Texts are interned in the pairing, and never NULL. */
struct facts {
    const char *name; /* without the line numbers that name lambdas */
    const char *module, *symbol, *file, *file_name;
    uint64_t line, line_among_namesakes;
    const char *build; /* of its module, if both launches ran that one */
    bool unnamed;      /* known by an address of a build that the other launch did not run */
};

DEFINE_VECTOR(facts_list, struct facts);

enum {
    BY_MODULE = 1,
    BY_SYMBOL = 2,
    BY_FILE = 4,
    BY_FILE_NAME = 8,
    BY_LINE_AMONG_NAMESAKES = 16,
    BY_BUILD = 32,
};

/* Functions of one name become a pair in the first round in which no third one looks like them. */
static const unsigned rounds[] = {
    BY_BUILD | BY_MODULE | BY_SYMBOL | BY_FILE,
    BY_MODULE | BY_SYMBOL | BY_FILE,
    BY_MODULE | BY_SYMBOL | BY_FILE_NAME,
    BY_MODULE | BY_SYMBOL | BY_FILE_NAME | BY_LINE_AMONG_NAMESAKES,
    BY_MODULE | BY_SYMBOL,
    BY_MODULE | BY_FILE_NAME,
    BY_MODULE,
    BY_SYMBOL,
    0,
};

struct key {
    const char *name, *module, *symbol, *file, *build;
    uint64_t line;
};

struct group {
    uint32_t count[SIDES], last[SIDES];
    uint32_t first_line, pair; /* the second is 1 more than an index */
};

DEFINE_MAP(groups, struct key, struct group);

struct matchmaker {
    struct pairing *pairing;
    const struct side *sides;
    struct facts_list facts[SIDES];
};

static void matchmaker_deinit(struct matchmaker *maker)
{
    for (int side = 0; side < SIDES; side++)
        facts_list_deinit(&maker->facts[side]);
}

void pairing_deinit(struct pairing *pairing)
{
    pairs_deinit(&pairing->pairs);
    for (int side = 0; side < SIDES; side++)
        u32_vector_deinit(&pairing->pair_of[side]);
    text_pool_deinit(&pairing->texts);
}

static struct key key_of(const struct facts *facts, unsigned by)
{
    struct key key = {.name = facts->name,
                      .module = by & BY_MODULE ? facts->module : NULL,
                      .symbol = by & BY_SYMBOL ? facts->symbol : NULL,
                      .file = by & BY_FILE        ? facts->file
                              : by & BY_FILE_NAME ? facts->file_name
                                                  : NULL};
    if (by & BY_LINE_AMONG_NAMESAKES)
        key.line = facts->line_among_namesakes;
    if (by & BY_BUILD && *facts->build) {
        key.build = facts->build;
        key.line = facts->line;
    }
    return key;
}

/* "{lambda:12}" becomes "{lambda}". */
static void drop_line_numbers(char *name)
{
    for (char *at = name; (at = strchr(at, ':')); at++) {
        size_t digits = strspn(at + 1, "0123456789");
        if (digits && at[digits + 1] == '}')
            memmove(at, at + digits + 1, strlen(at + digits));
    }
}

static bool is_named_after(const char *name, const char *module)
{
    if (!text_starts_with(name += *name == '[', module))
        return false;
    name += strlen(module);
    return text_starts_with(name, "+0x") || !strcmp(name, "]") || !strcmp(name, "@plt");
}

static struct error *learn(struct matchmaker *maker, int side, uint32_t index, struct facts *facts)
{
    const struct code *code = side_code(&maker->sides[side]);
    const struct function *function = code_function(code, index);
    const struct symbol_function *symbol = function->symbol;
    const struct module *module = symbol ? code_module(code, index) : NULL;
    AUTO_FREE char *name = NULL;
    AUTO_FREE char *place = NULL;
    TRY(text_set(&name, "%s", function->name));
    drop_line_numbers(name);
    *facts = (struct facts){.name = name, .line = symbol ? symbol->line : 0};
    if (module) {
        /* Executables get renamed, and libraries get new versions. */
        const char *own = module->symbols->name, *version = strstr(own, ".so.");
        TRY(side_is_program(&maker->sides[side], module)
                ? text_set(&place, "the program")
                : text_set(&place, "%.*s", (int)(version ? version + 3 - own : PATH_MAX), own));
        facts->module = place;
        facts->symbol = symbol->symbol;
        facts->file = symbol->file;
        facts->file_name = symbol->file ? basename(symbol->file) : NULL;
        facts->build = side_has_build(&maker->sides[!side], module) ? module->id : NULL;
        if (!symbol->symbol && is_named_after(name, own)) {
            facts->unnamed = !facts->build;
            TRY(facts->unnamed
                    ? text_set(&name, "[unnamed code in %s]", place)
                    : text_set(&name, "%s %s", module->id, strstr(name, own) + strlen(own)));
            facts->name = name;
        }
    }
    const char **texts[] = {&facts->name, &facts->module,    &facts->symbol,
                            &facts->file, &facts->file_name, &facts->build};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(text_pool_intern(&maker->pairing->texts, *texts[i] ? *texts[i] : "", texts[i]));
    return NULL;
}

/* Lambdas and static overloads in one file differ only by their lines. An edit above them keeps
 * their distances, which say nothing unless both launches saw equally many. */
static struct error *place_among_namesakes(struct facts_list *list)
{
    AUTO(groups) struct groups groups = {0};
    struct groups_entry *group;
    vector_for_each (facts, list) {
        TRY(groups_insert(&groups, key_of(facts, rounds[2]), &group));
        if (!group->value.count[0]++ || facts->line < group->value.first_line)
            group->value.first_line = (uint32_t)facts->line;
    }
    vector_for_each (facts, list) {
        TRY(groups_insert(&groups, key_of(facts, rounds[2]), &group));
        facts->line_among_namesakes =
            (uint64_t)group->value.count[0] << 32 | (facts->line - group->value.first_line);
    }
    return NULL;
}

static struct error *gather(const struct matchmaker *maker, unsigned by, bool unpaired_only,
                            struct groups *groups)
{
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = PATH_ROOT + 1; i < maker->facts[side].count; i++) {
            struct groups_entry *group;
            if (unpaired_only && maker->pairing->pair_of[side].items[i] != UNPAIRED)
                continue;
            TRY(groups_insert(groups, key_of(&maker->facts[side].items[i], by), &group));
            group->value.count[side]++;
            group->value.last[side] = i;
        }
    }
    return NULL;
}

static struct error *pair_unique(struct matchmaker *maker, unsigned by)
{
    struct pairing *pairing = maker->pairing;
    AUTO(groups) struct groups groups = {0};
    TRY(gather(maker, by, false, &groups));
    vector_for_each (group, &groups) {
        const uint32_t *last = group->value.last;
        if (group->value.count[OLD] != 1 || group->value.count[NEW] != 1)
            continue;
        uint32_t *old = &pairing->pair_of[OLD].items[last[OLD]];
        uint32_t *new = &pairing->pair_of[NEW].items[last[NEW]];
        if (*old != UNPAIRED || *new != UNPAIRED || maker->facts[OLD].items[last[OLD]].unnamed)
            continue;
        *old = *new = (uint32_t)pairing->pairs.count;
        TRY(pairs_push(&pairing->pairs, (struct pair){.functions = {last[OLD], last[NEW]}}));
    }
    return NULL;
}

/* Namesakes that are left in both launches can still be compared as a sum. */
static struct error *settle_rest(struct matchmaker *maker, int side, uint32_t index,
                                 struct groups *groups)
{
    struct pairing *pairing = maker->pairing;
    const struct facts *facts = &maker->facts[side].items[index];
    struct groups_entry *entry;
    TRY(groups_insert(groups, key_of(facts, 0), &entry));
    struct group *group = &entry->value;
    bool summed = facts->unnamed || (group->count[OLD] && group->count[NEW]);
    if (!summed || !group->pair) {
        struct pair pair = {0};
        pair.functions[side] = index;
        if (summed) {
            AUTO_FREE char *name = NULL;
            memcpy(pair.functions, group->last, sizeof pair.functions);
            TRY(text_set(&name, "%s%s", facts->name, facts->unnamed ? "" : " [namesakes]"));
            TRY(text_pool_intern(&pairing->texts, name, &pair.sum_name));
        }
        TRY(pairs_push(&pairing->pairs, pair));
        group->pair = (uint32_t)pairing->pairs.count;
    }
    pairing->pair_of[side].items[index] = group->pair - 1;
    return NULL;
}

struct error *pairing_init(struct pairing *pairing, const struct side sides[SIDES])
{
    AUTO(matchmaker) struct matchmaker maker = {.pairing = pairing, .sides = sides};
    AUTO(groups) struct groups rest = {0};
    for (int side = 0; side < SIDES; side++) {
        size_t count = side_code(&sides[side])->functions.count;
        TRY(facts_list_resize(&maker.facts[side], count));
        for (uint32_t i = 0; i < count; i++) {
            TRY(u32_vector_push(&pairing->pair_of[side], UNPAIRED));
            TRY(learn(&maker, side, i, &maker.facts[side].items[i]));
        }
        TRY(place_among_namesakes(&maker.facts[side]));
    }
    for (size_t i = 0; i < COUNT_OF(rounds); i++)
        TRY(pair_unique(&maker, rounds[i]));
    TRY(gather(&maker, 0, true, &rest));
    for (int side = 0; side < SIDES; side++)
        for (uint32_t i = PATH_ROOT + 1; i < maker.facts[side].count; i++)
            if (pairing->pair_of[side].items[i] == UNPAIRED)
                TRY(settle_rest(&maker, side, i, &rest));
    return NULL;
}

struct function_cells pair_cells(const struct pair *pair, const struct side sides[SIDES])
{
    int side = pair_side(pair);
    struct function_cells cells = function_cells(side_code(&sides[side]), pair->functions[side]);
    if (pair->sum_name) {
        cells.name = cells.label = pair->sum_name;
        cells.symbol = NULL;
    }
    return cells;
}
