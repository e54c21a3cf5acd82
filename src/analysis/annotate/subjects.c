/* Which function does the argument mean? */
#include "analysis/annotate/sheet.h"
#include "analysis/naming.h"
#include "base/scope.h"

#define MOST_CHOICES 6

void subjects_deinit(struct subjects *subjects)
{
    vector_for_each (sheet, &subjects->sheets) {
        vector_for_each (spot, &sheet->value.spots)
            portion_deinit(&spot->value.spent.portion);
        vector_for_each (station, &sheet->value.stations)
            portion_deinit(&station->value.spent.portion);
        spots_deinit(&sheet->value.spots);
        stations_deinit(&sheet->value.stations);
    }
    sheets_deinit(&subjects->sheets);
    u32_vector_deinit(&subjects->by_function);
    text_pool_deinit(&subjects->texts);
}

static bool is_region(const struct function *function)
{
    return strstr(function->name, SYMBOL_REGION_SUFFIX);
}

static struct error *without_region(const char *name, char **bare)
{
    const char *suffix = strstr(name, SYMBOL_REGION_SUFFIX);
    return text_set(bare, "%.*s%s", (int)(suffix ? (size_t)(suffix - name) : strlen(name)), name,
                    suffix ? suffix + strlen(SYMBOL_REGION_SUFFIX) : "");
}

/* The function that a region is part of, if that is known; or else the one given. */
static uint32_t parent_of(const struct code *code, uint32_t index, const char *bare)
{
    const struct function *region = code_function(code, index);
    for (uint32_t i = 0; is_region(region) && i < code->functions.count; i++) {
        const struct function *other = code_function(code, i);
        if (other->symbol && other->module == region->module &&
            other->symbol->line == region->symbol->line && !strcmp(other->name, bare))
            return i;
    }
    return index;
}

/* What tables add to tell namesakes apart, as in "step (one.c)" and "smooth #2"; or the end. */
static size_t tag_offset(const char *wanted)
{
    size_t length = strlen(wanted), at = length;
    while (at && !text_starts_with(wanted + at, " (") && !text_starts_with(wanted + at, " #"))
        at--;
    return at ? at : length;
}

/* Tags are settled only after the last rank. */
static struct error *is_named(const struct function *function, const char *bare, const char *wanted,
                              bool *named)
{
    AUTO_FREE char *name = NULL;
    TRY(without_region(wanted, &name));
    TRY(naming_matches_name(function, bare, name, named));
    name[tag_offset(name)] = '\0';
    return *named ? NULL : naming_matches_name(function, bare, name, named);
}

static struct error *judge(struct subjects *subjects, const struct code *code, const char *wanted,
                           const struct place *place, uint32_t *verdict)
{
    const struct function *function = code_function(code, place->function);
    const struct symbol_function *symbol = function->symbol;
    AUTO_FREE char *bare = NULL;
    bool named = false;
    *verdict = NONE;
    if (!symbol)
        return NULL;
    TRY(without_region(function->name, &bare));
    uint32_t parent = parent_of(code, place->function, bare);
    if (naming_line(wanted))
        named = naming_matches_file(symbol->file ? symbol->file : place->file, wanted);
    else
        TRY(is_named(code_function(code, parent), bare, wanted, &named));
    if (!named)
        return NULL;

    struct definition key = {NULL, symbol->file, symbol->line, symbol->file ? 0 : parent};
    struct sheets_entry *sheet;
    naming_strip_templates(bare);
    TRY(text_pool_intern(&subjects->texts, bare, &key.name));
    TRY(sheets_insert(&subjects->sheets, key, &sheet));
    const struct function *known = code_function(code, sheet->value.function);
    if (!known->symbol || is_region(known))
        sheet->value.function = parent;
    else if (!is_region(function))
        sheet->value.instances |= known->name != function->name;
    *verdict = (uint32_t)(sheet - subjects->sheets.items) + 1;
    return NULL;
}

struct error *subjects_find(struct subjects *subjects, const struct code *code, const char *wanted,
                            uint32_t place, uint32_t *index)
{
    const struct place *at = &code->places.items[place].key;
    TRY(u32_vector_resize(&subjects->by_function, code->functions.count));
    uint32_t *verdict = &subjects->by_function.items[at->function];
    if (!*verdict)
        TRY(judge(subjects, code, wanted, at, verdict));
    *index = *verdict == NONE ? NONE : *verdict - 1;
    return NULL;
}

struct error *sheet_spot(struct sheet *sheet, const struct code *code, const uint32_t *places,
                         size_t count, uint32_t *spot, uint32_t *place)
{
    bool users = code->places.items[places[0]].value.user;
    *spot = NONE;
    for (uint32_t i = 0, depth = 0; i < count; i++) {
        const struct code_places_entry *step = &code->places.items[places[i]];
        if (users && !step->value.user)
            continue;
        struct spots_entry *entry;
        TRY(spots_insert(&sheet->spots, (struct spot_key){step->key.file, step->key.line, *spot},
                         &entry));
        if (!entry->value.function)
            entry->value.function = step->key.function;
        entry->value.depth = depth++;
        *spot = (uint32_t)(entry - sheet->spots.items);
        *place = places[i];
    }
    return NULL;
}

struct error *subjects_no_such_line(const char *wanted)
{
    return error_new("'%s' is in no function that was sampled; --lines shows the lines that were",
                     wanted);
}

/* 3 if the line was sampled, 2 if it lies between such lines, 1 if it comes after them. */
static int closeness(const struct sheets_entry *sheet, const char *wanted)
{
    uint32_t line = naming_line(wanted), first = sheet->key.line ? sheet->key.line : NONE, last = 0;
    vector_for_each (spot, &sheet->value.spots) {
        if (spot->key.outer != NONE || !spot->key.line ||
            !naming_matches_file(spot->key.file, wanted))
            continue;
        if (spot->key.line == line)
            return 3;
        first = sheet->key.line ? first : MIN(first, spot->key.line);
        last = MAX(last, spot->key.line);
    }
    return line < first ? 0 : line <= last ? 2 : 1;
}

/* The higher, the better a sheet fits; 0 if it does not. */
static uint64_t fitness(const struct sheets_entry *sheet, const struct code *code,
                        const char *wanted)
{
    const struct function *function = code_function(code, sheet->value.function);
    if (!sheet->value.stations.count)
        return 0;
    if (naming_line(wanted)) {
        /* Of functions inside each other, the inner one starts later. */
        uint64_t close = (uint64_t)closeness(sheet, wanted);
        return close ? close << 32 | sheet->key.line : 0;
    }
    const char *tag = wanted + tag_offset(wanted);
    if (!strcmp(function->label, wanted))
        return 3;
    if (strstr(wanted, SYMBOL_REGION_SUFFIX))
        return text_starts_with(wanted, function->name) ? 2 : 1;
    if (*tag && !strstr(function->name, tag))
        return !strcmp(function->label + tag_offset(function->label), tag);
    return strcmp(function->name, wanted) ? 1 : 2;
}

static int compare_sheets(const void *left, const void *right, void *context)
{
    const struct sheets_entry *sheets = context;
    return COMPARE(sheets[*(const uint32_t *)right].value.total_s,
                   sheets[*(const uint32_t *)left].value.total_s);
}

static struct error *ambiguous(const struct subjects *subjects, const struct analysis *analysis,
                               const struct u32_vector *choices)
{
    const struct code *code = &analysis->question.profile->code;
    AUTO_FREE char *list = NULL;
    for (size_t i = 0; i < MIN(choices->count, MOST_CHOICES); i++) {
        const struct sheets_entry *sheet = &subjects->sheets.items[choices->items[i]];
        const struct function *function = code_function(code, sheet->value.function);
        const char *name = function->label, *tag = name + tag_offset(name);
        /* The share is of all instances, so the name must not be that of one. */
        bool all = sheet->value.instances;
        TRY(text_set(&list, "%s%s'%s%s' (%.1f%%)", i ? list : "", i ? ", " : "",
                     all ? sheet->key.name : name, all && !strstr(function->name, tag) ? tag : "",
                     100 * sheet->value.total_s / analysis->whole.thread_s));
    }
    return error_new("'%s' could be %zu functions; name one: %s%s", analysis->question.argument,
                     choices->count, list, choices->count > MOST_CHOICES ? ", ..." : "");
}

static struct error *not_found(const struct code *code, const char *wanted)
{
    if (naming_line(wanted))
        return subjects_no_such_line(wanted);
    vector_for_each (function, &code->functions) {
        bool named;
        TRY(naming_matches_name(&function->value, function->value.name, wanted, &named));
        if (named && (function->value.call || !function->value.symbol))
            return error_new("'%s' has no code of its own to show; --callers says where its time "
                             "comes from",
                             wanted);
    }
    return naming_not_found(code, wanted);
}

struct error *subjects_choose(const struct subjects *subjects, const struct analysis *analysis,
                              uint32_t *index)
{
    const struct code *code = &analysis->question.profile->code;
    const char *wanted = analysis->question.argument;
    const struct sheets_entry *sheets = subjects->sheets.items;
    AUTO(u32_vector) struct u32_vector best = {0};
    uint64_t most = 1;
    for (uint32_t i = 0; i < subjects->sheets.count; i++) {
        uint64_t fit = fitness(&sheets[i], code, wanted);
        if (fit > most)
            best.count = 0;
        if (fit >= most)
            TRY(u32_vector_push(&best, i));
        most = MAX(most, fit);
    }
    if (!best.count)
        return not_found(code, wanted);
    *index = best.items[0];
    /* Files of one name in two folders can both have a function at that line. */
    for (uint32_t i = 0; naming_line(wanted) && i < subjects->sheets.count; i++) {
        uint64_t fit = fitness(&sheets[i], code, wanted);
        if (fit < most && fit >> 32 >= 2 && sheets[i].key.file != sheets[*index].key.file)
            TRY(u32_vector_push(&best, i));
    }
    qsort_r(best.items, best.count, sizeof *best.items, compare_sheets, subjects->sheets.items);
    return best.count > 1 ? ambiguous(subjects, analysis, &best) : NULL;
}
