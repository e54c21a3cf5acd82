#include "analysis/diff/line_pairs.h"

#include "analysis/diff/outline.h"
#include "base/scope.h"

#define LINES_AROUND 3           /* those that have samples, to show where they stand */
#define WORTH_READING_CODE 0.002 /* of a launch's time */

/* Of a pair of functions. */
struct shape {
    uint32_t first[SIDES], last[SIDES]; /* of the lines with time in its own file */
    double share;
    bool aligned;
    struct outline outlines[SIDES];
};

DEFINE_VECTOR(shapes, struct shape);

struct matcher {
    struct comparison *comparison;
    struct shapes shapes; /* by pair */
};

static void matcher_deinit(struct matcher *matcher)
{
    vector_for_each (shape, &matcher->shapes)
        for (int side = 0; side < SIDES; side++)
            outline_deinit(&shape->outlines[side]);
    shapes_deinit(&matcher->shapes);
}

struct error *source_as_built(struct side *side, uint32_t function, const char *path,
                              const struct source_file **file)
{
    const struct module *module = code_module(side_code(side), function);
    TRY(sources_find(&side->sources, path, file));
    if (!module || !(*file)->lines.count || (*file)->modified_unix_ns > module->built_unix_ns)
        *file = NULL;
    return NULL;
}

static const struct symbol_function *symbol_of(const struct comparison *comparison,
                                               const struct pair *pair, int side)
{
    return code_function(side_code(&comparison->sides[side]), pair->functions[side])->symbol;
}

static void widen(uint32_t *first, uint32_t *last, uint32_t line)
{
    *first = *first && (*first < line || !line) ? *first : line;
    *last = MAX(*last, line);
}

static struct error *align(struct matcher *matcher, const struct pair *pair, struct shape *shape)
{
    struct comparison *comparison = matcher->comparison;
    const struct source_file *files[SIDES];
    shape->aligned = true;
    for (int side = 0; side < SIDES; side++)
        TRY(source_as_built(&comparison->sides[side], pair->functions[side],
                            symbol_of(comparison, pair, side)->file, &files[side]));
    /* One file cannot be the source of two builds that disagree, whatever its date says. */
    bool by_text = files[OLD] && files[NEW] &&
                   (files[OLD]->modified_unix_ns != files[NEW]->modified_unix_ns ||
                    strcmp(symbol_of(comparison, pair, OLD)->file,
                           symbol_of(comparison, pair, NEW)->file) != 0);
    uint32_t length = LINES_AROUND;
    for (int side = 0; side < SIDES; side++) {
        widen(&shape->first[side], &shape->last[side], symbol_of(comparison, pair, side)->line);
        length = MAX(length, shape->last[side] - shape->first[side] + LINES_AROUND);
    }
    for (int side = 0; side < SIDES; side++) {
        const struct code *code = side_code(&comparison->sides[side]);
        if (by_text)
            TRY(outline_from_text(&shape->outlines[side], files[side], shape->first[side],
                                  shape->first[side] + length));
        else if (shape->share >= WORTH_READING_CODE)
            TRY(outline_from_code(&shape->outlines[side], code, pair->functions[side]));
    }
    return outlines_align(&shape->outlines[OLD], &shape->outlines[NEW]);
}

/* Whether both launches were built from the same text of a file. `paths` gets their names for it.
 */
static struct error *is_untouched(struct comparison *comparison, const struct pair *pair,
                                  const char *path, const char *paths[SIDES], bool *untouched)
{
    const struct module *modules[SIDES];
    const struct source_file *files[SIDES];
    for (int side = 0; side < SIDES; side++) {
        struct side *own = &comparison->sides[side];
        modules[side] = code_module(side_code(own), pair->functions[side]);
        TRY(text_pool_intern(&own->profile.code.texts, path, &paths[side]));
        TRY(source_as_built(own, pair->functions[side], paths[side], &files[side]));
    }
    *untouched =
        symbol_of(comparison, pair, OLD)->line == symbol_of(comparison, pair, NEW)->line &&
        ((*modules[OLD]->id && !strcmp(modules[OLD]->id, modules[NEW]->id)) ||
         (files[OLD] && files[NEW] &&
          files[OLD]->modified_unix_ns == files[NEW]->modified_unix_ns &&
          symbol_of(comparison, pair, OLD)->file && symbol_of(comparison, pair, NEW)->file &&
          !strcmp(symbol_of(comparison, pair, OLD)->file, symbol_of(comparison, pair, NEW)->file)));
    return NULL;
}

/* Sets `match`, and for a pair of lines `files` and `first`. */
static struct error *find_partner(struct matcher *matcher, int side, const struct place *place,
                                  uint32_t index, struct line_pair *found)
{
    struct comparison *comparison = matcher->comparison;
    const struct pair *pair = &comparison->pairing.pairs.items[index];
    struct shape *shape = &matcher->shapes.items[index];
    bool untouched;
    *found = (struct line_pair){.match = MATCH_UNMATCHED};
    if (pair->sum_name)
        return NULL;
    if (!pair->functions[!side]) {
        found->match = MATCH_SAME;
        found->first[side] = place->line;
        return text_pool_intern(&comparison->sides[side].profile.code.texts, place->file,
                                &found->files[side]);
    }
    const struct symbol_function *other = symbol_of(comparison, pair, !side);
    if (!other || !other->file)
        return NULL;
    TRY(is_untouched(comparison, pair, place->file, found->files, &untouched));
    if (untouched) {
        found->match = MATCH_SAME;
        found->first[OLD] = found->first[NEW] = place->line;
        return NULL;
    }
    if (place->file != symbol_of(comparison, pair, side)->file)
        return NULL;
    if (!shape->aligned)
        TRY(align(matcher, pair, shape));
    struct outline_line line = outline_find(&shape->outlines[side], place->line);
    if (place->line && !line.partner)
        return NULL;
    found->match = line.edited ? MATCH_EDITED : MATCH_SAME;
    found->first[side] = place->line;
    found->first[!side] = line.partner;
    return text_pool_intern(&comparison->sides[!side].profile.code.texts, other->file,
                            &found->files[!side]);
}

static struct error *add_line(struct matcher *matcher, int side, const struct amounts_entry *amount,
                              struct line_pairs *pairs)
{
    struct comparison *comparison = matcher->comparison;
    const struct code *code = side_code(&comparison->sides[side]);
    const struct place *place = &code->places.items[amount->key & ~NO_LINE].key;
    struct line_key key = {.pair = comparison->pairing.pair_of[side].items[place->function]};
    struct line_pair found = {.match = MATCH_FUNCTION};
    struct line_pairs_entry *entry;
    if (!(amount->key & NO_LINE))
        TRY(find_partner(matcher, side, place, key.pair, &found));
    if (found.match == MATCH_SAME || found.match == MATCH_EDITED) {
        int named = pair_side(&comparison->pairing.pairs.items[key.pair]);
        key.file = found.files[named];
        key.line = found.first[named];
    }
    TRY(line_pairs_insert(pairs, key, &entry));
    struct line_pair *pair = &entry->value;
    amount_add(&pair->change.amounts[side], &amount->value);
    pair->match = MAX(pair->match, found.match);
    for (int each = 0; each < SIDES && key.file; each++) {
        pair->files[each] = found.files[each];
        pair->first[each] = pair->last[each] = found.first[each];
    }
    if (found.match == MATCH_UNMATCHED &&
        (!pair->files[side] || pair->files[side] == place->file)) {
        pair->files[side] = place->file;
        widen(&pair->first[side], &pair->last[side], place->line);
    }
    return NULL;
}

struct error *line_pairs_match(struct comparison *comparison, struct line_pairs *pairs)
{
    AUTO(matcher) struct matcher matcher = {.comparison = comparison};
    TRY(shapes_resize(&matcher.shapes, comparison->pairing.pairs.count));
    for (int side = 0; side < SIDES; side++) {
        const struct side *own = &comparison->sides[side];
        vector_for_each (amount, &own->details) {
            const struct place *place = &side_code(own)->places.items[amount->key & ~NO_LINE].key;
            struct shape *shape =
                &matcher.shapes.items[comparison->pairing.pair_of[side].items[place->function]];
            shape->share += amount->value.seconds / own->all.seconds;
            if (!(amount->key & NO_LINE) &&
                place->file == code_function(side_code(own), place->function)->symbol->file)
                widen(&shape->first[side], &shape->last[side], place->line);
        }
    }
    for (int side = 0; side < SIDES; side++)
        vector_for_each (amount, &comparison->sides[side].details)
            TRY(add_line(&matcher, side, amount, pairs));
    return NULL;
}
