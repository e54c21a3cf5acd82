#include "page/paths.h"

#include "analysis/analysis.h"
#include "base/scope.h"

#define FOLDED UINT32_MAX /* a function */
#define FOLDED_NAME "[small call paths]"

/* A place in the page. A stand-in that hides lines of the user's is `user` itself. */
struct spot {
    const char *file;
    uint32_t line, function;
    uint64_t user;
};

/* Where a function's kept lines lie in one file. */
struct extent_key {
    uint32_t function, file;
};

DEFINE_MAP(spots, struct spot, double);     /* its weight */
DEFINE_MAP(steps, struct path_step, bool);  /* in the page's numbers */
DEFINE_MAP(page_functions, uint32_t, bool); /* whether it has lines of the user's */
DEFINE_MAP(extents, struct extent_key, struct wish);

struct writing {
    const struct code *code;
    struct excerpts *excerpts;
    struct spots spots;
    struct steps steps;
    struct page_functions functions;
    struct extents extents;
};

static void writing_deinit(struct writing *writing)
{
    spots_deinit(&writing->spots);
    steps_deinit(&writing->steps);
    page_functions_deinit(&writing->functions);
    extents_deinit(&writing->extents);
}

void paths_deinit(struct paths *paths)
{
    weights_deinit(&paths->weights);
    u32_vector_deinit(&paths->kept);
    u32_vector_deinit(&paths->numbers);
}

static struct error *number_path(struct writing *writing, struct paths *paths, uint32_t path)
{
    const struct code *code = writing->code;
    const struct place *place = code_place(code, path);
    uint32_t user_path = code_traits(code, path)->user_path, caller = code_caller(code, path);
    bool user = path != PATH_ROOT && user_path == path;
    /* Only the user's lines are ever shown. */
    struct spot key = {user ? place->file : NULL, user ? place->line : 0, place->function, user};
    if (!paths->kept.items[path]) {
        key = (struct spot){.function = FOLDED, .user = !paths->kept.items[user_path]};
        while (!paths->kept.items[caller])
            caller = code_caller(code, caller);
    }
    struct spots_entry *spot;
    struct steps_entry *step;
    TRY(spots_insert(&writing->spots, key, &spot));
    spot->value += paths->weights.items[path];
    TRY(steps_insert(&writing->steps,
                     (struct path_step){path == PATH_ROOT ? 0 : paths->numbers.items[caller],
                                        (uint32_t)(spot - writing->spots.items)},
                     &step));
    paths->numbers.items[path] = (uint32_t)(step - writing->steps.items);
    return NULL;
}

static struct error *number_paths(struct writing *writing, struct paths *paths)
{
    AUTO(u32_vector) struct u32_vector order = {0};
    AUTO(u32_vector) struct u32_vector ordered = {0};
    TRY(paths_order(writing->code, &order));
    TRY(u32_vector_resize(&ordered, order.count));
    TRY(u32_vector_resize(&paths->numbers, order.count));
    for (uint32_t path = 0; path < order.count; path++)
        ordered.items[order.items[path]] = path;
    vector_for_each (path, &ordered)
        if (paths->kept.items[*path] || paths->weights.items[*path] > 0)
            TRY(number_path(writing, paths, *path));
    return NULL;
}

/* A function is worth less than its hottest line, and more than a cold one elsewhere. */
static struct error *wish_for(struct writing *writing, const struct spots_entry *spot,
                              uint32_t file)
{
    const struct symbol_function *symbol = code_function(writing->code, spot->key.function)->symbol;
    struct wish line = {file, spot->key.line, spot->key.line, false, spot->value};
    struct extents_entry *extent;
    TRY(wishes_push(&writing->excerpts->wishes, line));
    TRY(extents_insert(&writing->extents, (struct extent_key){spot->key.function, file}, &extent));
    struct wish *whole = &extent->value;
    if (!whole->function) {
        bool here = symbol && symbol->file && symbol->line && !strcmp(symbol->file, spot->key.file);
        *whole = (struct wish){file, here ? symbol->line : line.first, line.last, true, 0};
    }
    whole->first = MIN(whole->first, line.first);
    whole->last = MAX(whole->last, line.last);
    whole->weight = fmax(whole->weight, line.weight / 10);
    return NULL;
}

static struct error *write_places(struct writing *writing, json_t **object)
{
    json_auto_t *functions = json_array(), *files = json_array();
    json_auto_t *lines = json_array(), *users = json_array();
    vector_for_each (spot, &writing->spots) {
        struct page_functions_entry *function;
        uint32_t file = 0;
        TRY(page_functions_insert(&writing->functions, spot->key.function, &function));
        function->value |= spot->key.file != NULL;
        if (spot->key.file)
            TRY(excerpts_file(writing->excerpts, spot->key.file, &file));
        if (spot->key.file && spot->key.line)
            TRY(wish_for(writing, spot, file));
        value_append(&functions, json_integer(function - writing->functions.items));
        value_append(&files, json_integer(spot->key.file ? (json_int_t)file : -1));
        value_append(&lines, json_integer(spot->key.line));
        value_append(&users, json_integer((json_int_t)spot->key.user));
    }
    vector_for_each (extent, &writing->extents)
        TRY(wishes_push(&writing->excerpts->wishes, extent->value));
    json_t *places = json_object();
    value_set(&places, "func", TAKE(functions));
    value_set(&places, "file", TAKE(files));
    value_set(&places, "line", TAKE(lines));
    value_set(&places, "user", TAKE(users));
    value_set(object, "places", places);
    return NULL;
}

static struct error *write_function(struct writing *writing,
                                    const struct page_functions_entry *entry, json_t **list)
{
    struct function_cells cells = {.name = FOLDED_NAME, .label = FOLDED_NAME};
    const struct symbol_function *symbol = NULL;
    uint32_t file = 0;
    if (entry->key == PATH_ROOT) {
        cells.name = cells.label = "all";
    } else if (entry->key != FOLDED) {
        cells = function_cells(writing->code, entry->key);
        symbol = code_function(writing->code, entry->key)->symbol;
    }
    if (symbol && symbol->file)
        TRY(excerpts_file(writing->excerpts, symbol->file, &file));
    json_t *value = json_object();
    value_set(&value, "name", short_text_value(cells.name));
    if (strcmp(cells.name, cells.label) != 0)
        value_set(&value, "label", short_text_value(cells.label));
    value_set(&value, "module", short_text_value(cells.module));
    value_set(&value, "file", json_integer(symbol && symbol->file ? (json_int_t)file : -1));
    value_set(&value, "line", json_integer(symbol ? symbol->line : 0));
    value_set(&value, "user", json_boolean(entry->value));
    value_append(list, value);
    return NULL;
}

static void write_steps(const struct writing *writing, const struct paths *paths, json_t **object)
{
    json_t *ups = json_array(), *places = json_array(), *pathless = json_array();
    vector_for_each (step, &writing->steps) {
        value_append(&ups, json_integer(step - writing->steps.items - step->key.parent));
        value_append(&places, json_integer(step->key.place));
    }
    for (int state = 0; state < RANK_STATE_COUNT; state++)
        value_append(&pathless, json_integer(paths->numbers.items[state_pathless(state)]));
    value_set(object, "up", ups);
    value_set(object, "place", places);
    value_set(object, "pathless", pathless);
}

static void write_folded(const struct writing *writing, const struct paths *paths,
                         const struct cube *cube, json_t **object)
{
    const struct page_functions_entry *folded = page_functions_find(&writing->functions, FOLDED);
    double count = 0, seconds = 0;
    for (size_t path = 0; path < paths->kept.count; path++)
        count += !paths->kept.items[path] && paths->weights.items[path] > 0;
    vector_for_each (cell, &cube->whole)
        if (cell->key.bucket < PART_COUNT && !paths->kept.items[cell->key.path])
            seconds += cell->value.value;
    value_set(object, "folded", json_integer(folded ? folded - writing->functions.items : -1));
    value_set(object, "folded_paths", integer_value(count));
    value_set(object, "folded_s", real_value(seconds));
}

struct error *paths_write(struct paths *paths, const struct cube *cube, double bytes,
                          struct excerpts *excerpts, json_t **page)
{
    AUTO(writing) struct writing writing = {.code = &cube->profile->code, .excerpts = excerpts};
    json_auto_t *object = json_object(), *functions = json_array();
    TRY(paths_choose(paths, cube, bytes));
    TRY(number_paths(&writing, paths));
    TRY(write_places(&writing, &object));
    write_steps(&writing, paths, &object);
    write_folded(&writing, paths, cube, &object);
    vector_for_each (function, &writing.functions)
        TRY(write_function(&writing, function, &functions));
    value_set(page, "paths", TAKE(object));
    value_set(page, "functions", TAKE(functions));
    return NULL;
}
