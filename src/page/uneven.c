#include "page/uneven.h"

#include "base/scope.h"

#define MOST_OUTLIERS 64

void extremes_add(struct extremes *extremes, uint32_t rank, double value)
{
    if (!extremes->ranks || value < extremes->min) {
        extremes->min = value;
        extremes->min_rank = rank;
    }
    if (!extremes->ranks || value > extremes->max) {
        extremes->max = value;
        extremes->max_rank = rank;
    }
    extremes->sum += value;
    extremes->ranks++;
}

json_t *extremes_value(const struct extremes *extremes)
{
    if (isnan(extremes->sum))
        return json_null();
    json_t *value = json_object();
    value_set(&value, "min", real_value(extremes->min));
    value_set(&value, "min_rank", json_integer(extremes->min_rank));
    value_set(&value, "max", real_value(extremes->max));
    value_set(&value, "max_rank", json_integer(extremes->max_rank));
    return value;
}

void uneven_deinit(struct uneven *uneven)
{
    twigs_deinit(&uneven->twigs);
    u32_vector_deinit(&uneven->by_path);
    u32_vector_deinit(&uneven->visited);
    u32_vector_deinit(&uneven->ranks);
}

/* Twig 0 is the root's. */
static struct error *follow_code(struct uneven *uneven, const struct code *code)
{
    for (uint32_t path = (uint32_t)uneven->by_path.count; path < code->paths.count; path++) {
        struct twig_key key = {UINT32_MAX, 0};
        struct twigs_entry *twig;
        if (path != PATH_ROOT)
            key = (struct twig_key){uneven->by_path.items[code_caller(code, path)],
                                    code_place(code, path)->function};
        TRY(twigs_insert(&uneven->twigs, key, &twig));
        TRY(u32_vector_push(&uneven->by_path, (uint32_t)(twig - uneven->twigs.items)));
    }
    return NULL;
}

struct error *uneven_add(struct uneven *uneven, const struct code *code, const struct slice *slice)
{
    TRY(follow_code(uneven, code));
    struct twigs_entry *twigs = uneven->twigs.items;
    uneven->visited.count = 0;
    vector_for_each (cost, &slice->costs) {
        for (uint32_t at = uneven->by_path.items[cost->path]; at && cost->seconds > 0;
             at = twigs[at].key.parent) {
            if (twigs[at].value.rank_s == 0)
                TRY(u32_vector_push(&uneven->visited, at));
            twigs[at].value.rank_s += cost->seconds;
        }
    }
    vector_for_each (at, &uneven->visited) {
        struct twig *twig = &twigs[*at].value;
        /* Until it has missed a rank, it has had the group's first ones. */
        if (!twig->absent && twig->extremes.ranks < uneven->ranks.count)
            twig->absent = uneven->ranks.items[twig->extremes.ranks] + 1;
        extremes_add(&twig->extremes, slice->number, twig->rank_s);
        twig->rank_s = 0;
    }
    return u32_vector_push(&uneven->ranks, slice->number);
}

static int compare_outliers(const void *left, const void *right)
{
    const struct outlier *a = left, *b = right;
    int order = COMPARE(b->extremes.max - b->extremes.min, a->extremes.max - a->extremes.min);
    return order ? order : COMPARE(a->twig, b->twig);
}

struct error *uneven_close(struct uneven *uneven, struct outliers *outliers)
{
    const struct u32_vector *ranks = &uneven->ranks;
    AUTO(outliers) struct outliers all = {0};
    for (uint32_t at = 0; at < uneven->twigs.count; at++) {
        struct twig twig = uneven->twigs.items[at].value;
        uneven->twigs.items[at].value = (struct twig){0};
        if (!twig.extremes.ranks)
            continue;
        if (twig.extremes.ranks < ranks->count)
            extremes_add(&twig.extremes,
                         twig.absent ? twig.absent - 1 : ranks->items[twig.extremes.ranks], 0);
        TRY(outliers_push(&all, (struct outlier){at, twig.extremes}));
    }
    outliers_sort(&all, compare_outliers);
    for (size_t i = 0; i < MIN(all.count, MOST_OUTLIERS); i++)
        TRY(outliers_push(outliers, all.items[i]));
    uneven->ranks.count = 0;
    return NULL;
}
