/* For people: the brackets around loops, and which rows of a long function to leave out. */
#include "analysis/annotate/study.h"
#include "base/scope.h"

#define SHORT_LISTING 60 /* rows, all of which are shown */
#define NOTABLE 0.005    /* of the function */
#define FEWEST_HOT 10
#define MOST_HOT 60
#define CONTEXT 2U
#define SHORT_LOOP_LINES 30
#define SHORT_LOOP_INSTRUCTIONS 150

static int compare_brackets(const void *left, const void *right)
{
    const struct bracket *a = left, *b = right;
    return a->first != b->first ? COMPARE(a->first, b->first) : COMPARE(b->last, a->last);
}

void study_draw_brackets(struct study *study)
{
    uint32_t free_from[MOST_LANES] = {0};
    vector_for_each (bracket, &study->brackets)
        while (bracket->last > bracket->first && study->drafts.items[bracket->last].row.looks.cold)
            bracket->last--;
    brackets_sort(&study->brackets, compare_brackets);
    vector_for_each (bracket, &study->brackets) {
        size_t lane = MOST_LANES;
        while (lane && free_from[lane - 1] <= bracket->first)
            lane--;
        bool twin = bracket > study->brackets.items && !compare_brackets(bracket, bracket - 1);
        if (lane == MOST_LANES || twin)
            continue;
        free_from[lane] = bracket->last + 1;
        for (uint32_t row = bracket->first; row <= bracket->last; row++)
            study->drafts.items[row].row.looks.lanes[lane] =
                row == bracket->first ? (row == bracket->last ? LANE_ALONE : LANE_OPENS)
                                      : (row == bracket->last ? LANE_CLOSES : LANE_RUNS);
    }
}

static double weight_of(const struct draft *draft)
{
    return draft->spent ? spent_seconds(draft->spent) : 0;
}

static int compare_weights(const void *left, const void *right, void *context)
{
    const struct draft *drafts = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(weight_of(&drafts[b]), weight_of(&drafts[a]));
    return order ? order : COMPARE(a, b);
}

/* Inlined lines are no neighbours of each other, and so no context. */
static bool is_inlined_line(const struct draft *draft)
{
    return draft->parent != NONE && !draft->row.looks.instruction;
}

static void warm(struct drafts *drafts, uint32_t row)
{
    for (; row != NONE; row = drafts->items[row].parent)
        drafts->items[row].row.looks.cold = false;
}

static void warm_between(struct drafts *drafts, uint32_t first, uint32_t last)
{
    for (uint32_t row = first; row <= last && row < drafts->count; row++)
        if (!is_inlined_line(&drafts->items[row]))
            warm(drafts, row);
}

static void warm_around(struct drafts *drafts, uint32_t row)
{
    uint32_t first = row, last = row;
    warm(drafts, row);
    for (uint32_t passed = 0; first; first--)
        if ((passed += !is_inlined_line(&drafts->items[first])) > CONTEXT)
            break;
    for (uint32_t passed = 0; last + 1 < drafts->count && passed < CONTEXT;)
        passed += !is_inlined_line(&drafts->items[++last]);
    warm_between(drafts, first, last);
}

/* The line that stands for a few rows would save nothing. */
static void close_gaps(struct drafts *drafts)
{
    for (uint32_t first = 0, end; first < drafts->count; first = end + 1) {
        uint32_t rows = 0;
        for (end = first; end < drafts->count && drafts->items[end].row.looks.cold; end++)
            rows += !is_inlined_line(&drafts->items[end]);
        if (rows && rows <= CONTEXT)
            warm_between(drafts, first, end - 1);
    }
}

/* The name of inlined code stands above the first of its rows, which can be cold. */
static void pass_on_names(struct drafts *drafts)
{
    for (uint32_t row = 0; row < drafts->count; row++) {
        struct draft *draft = &drafts->items[row];
        if (draft->sibling == NONE || draft->row.looks.above)
            continue;
        const struct looks *before = &drafts->items[draft->sibling].row.looks;
        if (before->cold)
            draft->row.looks.above = before->above;
    }
}

static struct error *warm_hot_rows(struct study *study)
{
    struct drafts *drafts = &study->drafts;
    AUTO(u32_vector) struct u32_vector order = {0};
    TRY(u32_vector_resize(&order, drafts->count));
    for (uint32_t row = 0; row < drafts->count; row++)
        order.items[row] = row;
    qsort_r(order.items, order.count, sizeof *order.items, compare_weights, drafts->items);
    for (size_t i = 0; i < MIN(order.count, MOST_HOT); i++) {
        const struct draft *draft = &drafts->items[order.items[i]];
        double least = is_inlined_line(draft) ? 2 * NOTABLE
                       : i < FEWEST_HOT       ? NOTABLE / 10
                                              : NOTABLE;
        if (weight_of(draft) >= least * study->sheet->total_s)
            warm_around(drafts, order.items[i]);
    }
    return NULL;
}

struct error *study_leave_out_cold(struct study *study)
{
    struct drafts *drafts = &study->drafts;
    size_t rows = 0;
    vector_for_each (draft, drafts) {
        draft->row.looks.cold = true;
        rows += !is_inlined_line(draft);
    }
    if (rows <= SHORT_LISTING)
        warm_between(drafts, 0, (uint32_t)drafts->count);
    TRY(warm_hot_rows(study));
    for (uint32_t row = 0; row < drafts->count; row++)
        if (drafts->items[row].pinned)
            (row ? warm_around : warm)(drafts, row);
    uint32_t whole =
        study->analysis->question.with_asm ? SHORT_LOOP_INSTRUCTIONS : SHORT_LOOP_LINES;
    vector_for_each (bracket, &study->brackets) {
        uint32_t last = bracket->last;
        while (last > bracket->first && is_inlined_line(&drafts->items[last]))
            last--;
        if (bracket->innermost && last - bracket->first < whole)
            warm_between(drafts, bracket->first, last);
        warm(drafts, bracket->first);
        warm(drafts, last);
    }
    close_gaps(drafts);
    pass_on_names(drafts);
    vector_for_each (draft, drafts)
        if (draft->row.looks.cold && !is_inlined_line(draft))
            return study_note(study, &study->table->note, "--top 0 shows every row.");
    return NULL;
}
