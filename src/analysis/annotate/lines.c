/* The rows of the function's source, each followed by the lines that were inlined there. */
#include "analysis/annotate/study.h"
#include "analysis/naming.h"
#include "base/scope.h"

/* By their outer spot, and then as in the source, with the function's own file first. */
static int compare_spots(const void *left, const void *right, void *context)
{
    const struct study *study = context;
    const struct spot_key *a = spot_key(study->sheet, *(const uint32_t *)left);
    const struct spot_key *b = spot_key(study->sheet, *(const uint32_t *)right);
    if (a->outer != b->outer)
        return COMPARE(a->outer, b->outer);
    if (a->file == b->file)
        return COMPARE(a->line - 1, b->line - 1);
    if (a->file == study->file || b->file == study->file || !a->file || !b->file)
        return a->file == study->file || (b->file != study->file && a->file) ? -1 : 1;
    return strcmp(a->file, b->file);
}

struct walk {
    struct u32_vector order;
    struct u32_vector first_inner; /* by spot: where in `order` those in it start, plus 1 */
    struct u32_vector worthy;      /* by spot: it or one in it has something to say */
    struct u32_vector rows;        /* by spot: its row plus 1 */
};

static void walk_deinit(struct walk *walk)
{
    u32_vector_deinit(&walk->order);
    u32_vector_deinit(&walk->first_inner);
    u32_vector_deinit(&walk->worthy);
    u32_vector_deinit(&walk->rows);
}

static void mark_worthy(const struct study *study, struct walk *walk, uint32_t spot)
{
    for (; spot != NONE; spot = spot_key(study->sheet, spot)->outer)
        walk->worthy.items[spot] = true;
}

static struct error *walk_init(struct walk *walk, struct study *study)
{
    const struct spots *spots = &study->sheet->spots;
    TRY(u32_vector_resize(&walk->order, spots->count));
    TRY(u32_vector_resize(&walk->first_inner, spots->count));
    TRY(u32_vector_resize(&walk->worthy, spots->count));
    TRY(u32_vector_resize(&walk->rows, spots->count));
    for (uint32_t i = 0; i < spots->count; i++) {
        const struct spent *spent = &spots->items[i].value.spent;
        walk->order.items[i] = i;
        if (spent->portion.visits || spent->callee_s > 0)
            mark_worthy(study, walk, i);
    }
    vector_for_each (ring, &study->rings) {
        const struct spots_entry *first = ring->all_s > 0 ? spots_find(spots, ring->first) : NULL;
        if (first)
            mark_worthy(study, walk, (uint32_t)(first - spots->items));
    }
    /* A remark on inlined code that never ran is noise. */
    for (uint32_t i = 0; i < spots->count; i++)
        if (spots->items[i].value.remarks && spots->items[i].key.outer == NONE)
            walk->worthy.items[i] = true;
    qsort_r(walk->order.items, spots->count, sizeof(uint32_t), compare_spots, study);
    for (uint32_t at = (uint32_t)spots->count; at > 0; at--) {
        uint32_t outer = spot_key(study->sheet, walk->order.items[at - 1])->outer;
        if (outer != NONE)
            walk->first_inner.items[outer] = at;
    }
    return NULL;
}

/* Says where a line comes from, if the row before it does not. */
static struct error *introduce(struct study *study, struct draft *draft, const struct row *before)
{
    struct row *row = &draft->row;
    struct looks *looks = &row->looks;
    const struct spot_key *key = spot_key(study->sheet, draft->spot);
    int depth = (int)row->depth;
    const char *file = key->file ? basename(key->file) : "no known file";
    if (depth) {
        const char *marks = "> > > > > > > > ";
        looks->foreign = true;
        TRY(key->line
                ? table_print(study->table, &looks->lead, "%.*s%u  ", 2 * depth, marks, key->line)
                : table_print(study->table, &looks->lead, "%.*s(no line)", 2 * depth, marks));
        if (!before || before->function != row->function || before->file != row->file)
            TRY(study_note(study, &looks->above, "%.*s%s, inlined from %s", 2 * depth, marks,
                           row->function, file));
        return NULL;
    }
    if (!key->line)
        looks->lead = "(code without a line)";
    else if (key->file != (before ? before->file : study->file))
        TRY(study_note(study, &looks->above, "included from %s", file));
    else
        looks->after_gap = before && row->text && row->line != before->line + 1;
    return NULL;
}

static struct error *add_row(struct study *study, struct walk *walk, uint32_t index,
                             uint32_t *sibling)
{
    const struct spot_key *key = spot_key(study->sheet, index);
    const struct spot *spot = spot_at(study->sheet, index);
    bool own = key->outer == NONE && key->file == study->file && key->line >= study->first_line;
    const char *text;
    struct draft *draft;
    if (!own && !walk->worthy.items[index])
        return NULL;
    TRY(study_text(study, index, &text));
    if (!text && !walk->worthy.items[index])
        return NULL;
    TRY(study_add_draft(study, index, &spot->spent, &draft));
    draft->row.text = text;
    draft->parent = key->outer == NONE ? NONE : walk->rows.items[key->outer] - 1;
    draft->sibling = *sibling;
    draft->pinned = own && (key->line == study->first_line ||
                            key->line == naming_line(study->analysis->question.argument));
    TRY(introduce(study, draft, *sibling == NONE ? NULL : &study->drafts.items[*sibling].row));
    *sibling = (uint32_t)study->drafts.count - 1;
    walk->rows.items[index] = *sibling + 1;
    return NULL;
}

struct level {
    uint32_t outer, at, sibling;
};

DEFINE_VECTOR(levels, struct level);

static struct error *add_rows(struct study *study, struct walk *walk)
{
    AUTO(levels) struct levels levels = {0};
    uint32_t start = 0;
    while (spot_key(study->sheet, walk->order.items[start])->outer != NONE)
        start++;
    TRY(levels_push(&levels, (struct level){NONE, start, NONE}));
    while (levels.count) {
        struct level *level = &levels.items[levels.count - 1];
        uint32_t spot = level->at < walk->order.count ? walk->order.items[level->at++] : NONE;
        if (spot == NONE || spot_key(study->sheet, spot)->outer != level->outer) {
            levels.count--;
            continue;
        }
        TRY(add_row(study, walk, spot, &level->sibling));
        if (walk->rows.items[spot] && walk->first_inner.items[spot])
            TRY(levels_push(&levels,
                            (struct level){spot, walk->first_inner.items[spot] - 1, NONE}));
    }
    return NULL;
}

static struct error *mark_loop(struct study *study, const struct ring *ring)
{
    struct bracket bracket = {NONE, 0, ring->version->shape->innermost};
    for (uint32_t i = 0; i < study->drafts.count; i++) {
        struct draft *draft = &study->drafts.items[i];
        const struct spot_key *key = spot_key(study->sheet, draft->spot);
        bool inside = key->outer == ring->first.outer
                          ? key->file == ring->first.file && key->line >= ring->first.line &&
                                key->line <= ring->last_line
                          : draft->parent != NONE && draft->parent >= bracket.first &&
                                draft->parent <= bracket.last;
        if (!inside)
            continue;
        bracket.first = MIN(bracket.first, i);
        bracket.last = i;
        TRY(ring_fill(study, ring, &draft->row));
    }
    if (bracket.first == NONE)
        return NULL;
    TRY(ring_describe(study, ring, ring->all_s,
                      &study->drafts.items[bracket.first].row.looks.under));
    return brackets_push(&study->brackets, bracket);
}

static int compare_rings(const void *left, const void *right)
{
    const struct ring *a = left, *b = right;
    int order = COMPARE(a->version->shape->depth, b->version->shape->depth);
    return order ? order : COMPARE(a->version, b->version);
}

struct error *study_draft_lines(struct study *study)
{
    AUTO(walk) struct walk walk = {0};
    TRY(walk_init(&walk, study));
    TRY(add_rows(study, &walk));
    /* Inner loops come last, and so fill the rows that they share with outer ones. */
    AUTO(rings) struct rings hot = {0};
    vector_for_each (ring, &study->rings)
        if (ring->all_s > 0)
            TRY(rings_push(&hot, *ring));
    rings_sort(&hot, compare_rings);
    vector_for_each (ring, &hot)
        TRY(mark_loop(study, ring));
    vector_for_each (draft, &study->drafts) {
        const struct spot *spot = spot_at(study->sheet, draft->spot);
        TRY(study_add_remarks(study, draft));
        if (spot->skid_s > 0)
            TRY(skid_describe(study, &study->sheet->stations.items[spot->skid_from].value,
                              spot->skid_s, draft));
    }
    return NULL;
}
