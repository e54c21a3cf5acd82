#include "page/page.h"

#include "base/scope.h"
#include "page/matrix.h"
#include "page/paths.h"
#include "page/tables.h"

#define LARGEST_PAGE 4900000

/* What each may take. Few runs need all of it; if the sum is too much, all shrink alike. */
#define PATH_BYTES 1500000
#define SOURCE_BYTES 1000000
#define SHRINK 0.8
#define LEAST_SCALE 0.01

extern const char page_before_data[], page_after_data[];

struct making {
    const struct page_request *request;
    struct profile profile;
    struct sources sources;
    struct text_pool source_paths;
    struct build_dates source_dates;
    struct tables tables;
    struct analysis traffic; /* for its totals */
    struct cube cube;
    struct matrix matrix;
    json_t *views; /* with more rows than may fit */
    json_t *fixed; /* the keys of the page that do not shrink */
};

static void making_deinit(struct making *making)
{
    json_decref(making->fixed);
    json_decref(making->views);
    matrix_deinit(&making->matrix);
    cube_deinit(&making->cube);
    analysis_deinit(&making->traffic);
    tables_deinit(&making->tables);
    sources_deinit(&making->sources);
    build_dates_deinit(&making->source_dates);
    text_pool_deinit(&making->source_paths);
    profile_deinit(&making->profile);
}

void page_deinit(struct page *page)
{
    buffer_deinit(&page->html);
    text_list_deinit(&page->warnings);
}

static struct error *next_rank(const struct page_request *request, struct profile *profile,
                               const struct slice **slice)
{
    request->progress(request->context, profile->files_done, profile->wanted.count);
    return profile_next(profile, slice);
}

static struct error *read_ranks(struct making *making, enum table_set set)
{
    const struct page_request *request = making->request;
    struct profile *profile = &making->profile;
    struct question question = {
        .profile = profile, .sources = &making->sources, .no_trace = request->no_trace};
    struct needs needs = {.timeline = true,
                          .events = true,
                          .meetings = true,
                          .calls = true,
                          .hosts = true,
                          .addresses = true};
    TRY(profile_open(profile, request->launch, request->selection, needs));
    TRY(tables_init(&making->tables, set, question));
    question.most_rows = 1;
    TRY(analysis_init(&making->traffic, &mpi_matrix_view, question));
    making->cube.profile = making->matrix.profile = profile;
    for (const struct slice *slice;;) {
        TRY(next_rank(request, profile, &slice));
        if (!slice)
            break;
        TRY(tables_add(&making->tables, slice));
        TRY(analysis_add(&making->traffic, slice));
        TRY(cube_add(&making->cube, slice));
        TRY(matrix_add(&making->matrix, slice));
    }
    TRY(profile_conclude(profile));
    TRY(cube_close(&making->cube));
    return tables_write(&making->tables, &making->views);
}

/* What the selected ranks wait for can lie in the others. */
static struct error *read_every_rank(struct making *making)
{
    const struct page_request *request = making->request;
    AUTO(profile) struct profile profile = {0};
    AUTO(sources)
    struct sources sources = {.folders = request->source_folders, .pack = request->launch->pack};
    AUTO(tables) struct tables tables = {0};
    TRY(profile_open(&profile, request->launch, request->selection,
                     view_needs_of(&waits_view, request->launch, request->no_trace)));
    TRY(tables_init(&tables, TABLES_OF_EVERY_RANK,
                    (struct question){
                        .profile = &profile, .sources = &sources, .no_trace = request->no_trace}));
    for (const struct slice *slice;;) {
        TRY(next_rank(request, &profile, &slice));
        if (!slice)
            break;
        TRY(tables_add(&tables, slice));
    }
    TRY(profile_conclude(&profile));
    size_t general = profile.quality.warnings.count;
    TRY(tables_write(&tables, &making->views));
    for (size_t i = general; i < profile.quality.warnings.count; i++)
        TRY(quality_warn(&making->profile.quality, profile.quality.warnings.items[i]));
    return excerpts_date(&making->source_dates, &making->source_paths, &profile.code);
}

static struct error *add_list(char **text, const char *option, const struct spans *spans)
{
    AUTO_FREE char *list = NULL;
    if (!spans->count)
        return NULL;
    TRY(spans_format(spans, SIZE_MAX, &list));
    return text_set(text, "%s %s %s", *text, option, list);
}

/* Each option has a space before it. */
static struct error *describe(const struct selection *selection, char **text)
{
    TRY(text_set(text, "%s", ""));
    TRY(add_list(text, "--rank", &selection->ranks));
    TRY(add_list(text, "--thread", &selection->threads));
    if (selection->timed)
        TRY(text_set(text, "%s --time %.12g:", *text, selection->window.from));
    if (selection->timed && isfinite(selection->window.to))
        TRY(text_set(text, "%s%.12g", *text, selection->window.to));
    return NULL;
}

static struct error *write_fixed(struct making *making)
{
    const struct profile *profile = &making->profile;
    AUTO_FREE char *filter = NULL;
    AUTO(table) struct table table = {0};
    TRY(describe(profile->selection, &filter));
    TRY(analysis_tabulate(&making->traffic, &table));
    json_auto_t *traffic = table_value(&table);
    json_t *run = value_shorten(run_value(profile));
    value_set(&run, "host_count", json_integer((json_int_t)profile->hosts.count));
    value_set(&making->fixed, "schema", json_integer(1));
    value_set(&making->fixed, "run", run);
    value_set(&making->fixed, "quality", value_shorten(quality_value(profile)));
    value_set(&making->fixed, "filter", short_text_value(*filter ? filter + 1 : NULL));
    value_set(&making->fixed, "matrix", matrix_value(&making->matrix, traffic));
    return NULL;
}

static struct error *write_page(struct making *making, double scale, struct page *page)
{
    AUTO(paths) struct paths paths = {0};
    AUTO(excerpts)
    struct excerpts excerpts = {.dates = &making->source_dates,
                                .sources = &making->sources,
                                .paths = &making->source_paths};
    json_auto_t *data = json_copy(making->fixed);
    value_set(&data, "tables", tables_fit(making->views, scale));
    TRY(paths_write(&paths, &making->cube, scale * PATH_BYTES, &excerpts, &data));
    TRY(cube_write(&making->cube, &paths.numbers, &paths.kept, scale, &data));
    TRY(excerpts_follow(&excerpts, json_object_get(data, "tables")));
    TRY(excerpts_write(&excerpts, scale * SOURCE_BYTES, &data));
    page->source_lines = excerpts.lines;
    page->source_files = excerpts.files_with_text;

    page->html.size = 0;
    buffer_add(&page->html, page_before_data, strlen(page_before_data));
    TRY(value_embed(data, &page->html));
    buffer_add(&page->html, page_after_data, strlen(page_after_data));
    return page->html.failed ? error_no_memory() : NULL;
}

struct error *page_make(struct page *page, const struct page_request *request)
{
    AUTO(making)
    struct making making = {
        .request = request,
        .sources = {.folders = request->source_folders, .pack = request->launch->pack},
        .views = json_object(),
        .fixed = json_object()};
    bool narrowed = request->selection->ranks.count;
    TRY(read_ranks(&making, narrowed ? TABLES_OF_SELECTED : TABLES_ALL));
    if (narrowed)
        TRY(read_every_rank(&making));
    TRY(excerpts_date(&making.source_dates, &making.source_paths, &making.profile.code));
    TRY(write_fixed(&making));
    double scale = 1;
    do {
        TRY(write_page(&making, scale, page));
        scale *= fmin(SHRINK, LARGEST_PAGE / (double)page->html.size);
    } while (page->html.size > LARGEST_PAGE && scale > LEAST_SCALE);

    page->ranks = making.profile.quality.ranks_read;
    vector_for_each (warning, &making.profile.quality.warnings)
        TRY(text_list_add(&page->warnings, "%s", *warning));
    return NULL;
}
