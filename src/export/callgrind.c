/* Callgrind's text format, for KCachegrind: costs by line and by call, summed over all threads. */
#include <inttypes.h>
#include <math.h>

#include "base/scope.h"
#include "base/sort.h"
#include "export/call_graph.h"
#include "export/export.h"
#include "export/words.h"

#define FIRST_LINE "# callgrind format\n"
#define NO_NAME "???"

DEFINE_MAP(name_ids, const char *, bool);
DEFINE_VECTOR(file_list, const char *);
DEFINE_VECTOR(own_costs, struct flow_sums);

/* One entry under a function: a line's own cost, or a call from it. */
struct item {
    uint32_t function, place;
    const struct arcs_entry *arc; /* NULL for the former */
};

DEFINE_VECTOR(items, struct item);

struct writer {
    FILE *file;
    const struct profile *profile;
    const struct sheet *sheet;
    struct call_graph graph;
    struct own_costs own; /* for each place, one for each metric */
    struct items items;
    struct file_list homes; /* by function */
    struct name_ids objects, files, functions;
    const char *current_file;
};

static void writer_deinit(struct writer *writer)
{
    call_graph_deinit(&writer->graph);
    own_costs_deinit(&writer->own);
    items_deinit(&writer->items);
    file_list_deinit(&writer->homes);
    name_ids_deinit(&writer->objects);
    name_ids_deinit(&writer->files);
    name_ids_deinit(&writer->functions);
}

static struct error *add(struct export_job *job, const struct slice *slice)
{
    struct sheet *sheet = job->state;
    sheet->is_merged = true;
    return sheet_add(sheet, job->profile, slice);
}

/* `name` is interned, or NULL. Each gets a number, since one in brackets would be taken for it. */
static struct error *print_name(FILE *file, const char *key, struct name_ids *ids, const char *name)
{
    struct name_ids_entry *id;
    TRY(name_ids_insert(ids, name, &id));
    fprintf(file, "%s=(%td)", key, id - ids->items + 1);
    if (!id->value) {
        fputc(' ', file);
        TRY(words_print_plain(file, name && *name ? name : NO_NAME));
    }
    id->value = true;
    fputc('\n', file);
    return NULL;
}

static const char *object_of(const struct code *code, uint32_t function)
{
    const struct module *module = code_module(code, function);
    return module ? module->symbols->path : NULL;
}

static struct error *print_head(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    FILE *file = writer->file;
    AUTO(text_list) struct text_vector remarks = {0};
    AUTO(text_list) struct text_vector names = {0};
    AUTO_FREE char *command = NULL;
    TRY(command_format(&profile->launch->first.info.command, &command));
    TRY(text_list_add(&remarks, "Time: microseconds, summed over threads and ranks"));
    TRY(text_list_add(&remarks, "Calls: 1 means not counted; only %s",
                      writer->sheet->strands.items->counted.count
                          ? "MPI calls and OpenMP regions were counted"
                          : "samples were taken"));
    TRY(words_add_remarks(&remarks, profile));
    fputs(FIRST_LINE "version: 1\ncreator: " EXPORT_CREATOR "\ncmd: ", file);
    TRY(words_print_plain(file, *command ? command : NO_NAME));
    vector_for_each (remark, &remarks) {
        fputs("\ndesc: ", file);
        TRY(words_print_plain(file, *remark));
    }
    fputs("\npositions: line", file);
    vector_for_each (metric, &writer->sheet->metrics) {
        const char *name = metric_name(profile, *metric);
        TRY(words_add_identifier(&names, *metric == METRIC_TIME ? "Microseconds" : name, ""));
        fprintf(file, "\nevent: %s : ", names.items[names.count - 1]);
        TRY(words_print_plain(file, *metric == METRIC_TIME ? "Time in microseconds" : name));
    }
    fputs("\nevents:", file);
    vector_for_each (name, &names)
        fprintf(file, " %s", *name);
    fputc('\n', file);
    return NULL;
}

static struct error *begin_function(struct writer *writer, uint32_t index)
{
    const struct code *code = &writer->profile->code;
    const struct function *function = code_function(code, index);
    writer->current_file = writer->homes.items[index];
    fputc('\n', writer->file);
    TRY(print_name(writer->file, "ob", &writer->objects, object_of(code, index)));
    TRY(print_name(writer->file, "fl", &writer->files, writer->current_file));
    return print_name(writer->file, "fn", &writer->functions, function->label);
}

static struct error *print_call(struct writer *writer, const struct arcs_entry *arc)
{
    const struct code *code = &writer->profile->code;
    const struct function *callee = code_function(code, arc->key.callee);
    TRY(print_name(writer->file, "cob", &writer->objects, object_of(code, arc->key.callee)));
    if (writer->homes.items[arc->key.callee] != writer->current_file)
        TRY(print_name(writer->file, "cfi", &writer->files, writer->homes.items[arc->key.callee]));
    TRY(print_name(writer->file, "cfn", &writer->functions, callee->label));
    /* After a count of 0, readers take the call's cost for the caller's own. */
    fprintf(writer->file, "calls=%" PRIu64 " %u\n", MAX(arc->value.calls, 1),
            function_line(callee));
    return NULL;
}

static struct error *print_item(struct writer *writer, const struct item *item)
{
    const struct code *code = &writer->profile->code;
    const struct place *place = &code->places.items[item->place].key;
    const size_t columns = writer->graph.columns;
    if (place->file != writer->current_file) {
        bool is_own = place->file == writer->homes.items[place->function];
        writer->current_file = place->file;
        TRY(print_name(writer->file, is_own ? "fe" : "fi", &writer->files, place->file));
    }
    if (item->arc)
        TRY(print_call(writer, item->arc));
    /* Readers add up the calls into a function for its total, so a recursive one carries none. */
    const struct flow_sums *costs = item->arc ? call_graph_flows(&writer->graph, item->arc)
                                              : &writer->own.items[item->place * columns];
    fprintf(writer->file, "%u", place->line);
    for (size_t i = 0; i < columns; i++) {
        double cost = item->arc ? costs[i].entering : costs[i].self;
        fprintf(writer->file, " %.0f", cost > 0 ? cost : 0);
    }
    fputc('\n', writer->file);
    return NULL;
}

static uint64_t item_order(const void *item)
{
    return (uint64_t)((const struct item *)item)->function << 32 |
           ((const struct item *)item)->place;
}

/* Before any sum is made, so that a function's lines and calls add up to its total. Most paths have
 * one sample, and would all be rounded the same way, so the remainder is passed on. */
static void round_amounts(struct amounts *amounts)
{
    double remainders[1 + MOST_MEASURES] = {0};
    vector_for_each (amount, amounts) {
        double exact =
            amount->value * (amount->metric == METRIC_TIME ? 1e6 : 1) + remainders[amount->metric];
        amount->value = round(exact);
        remainders[amount->metric] = exact - amount->value;
    }
}

static struct error *list_items(struct writer *writer, struct strand *strand)
{
    const struct code *code = &writer->profile->code;
    const size_t columns = writer->sheet->metrics.count;
    AUTO(u32_vector) struct u32_vector is_listed = {0};
    TRY(u32_vector_resize(&is_listed, code->places.count));
    TRY(own_costs_resize(&writer->own, code->places.count * columns));
    round_amounts(&strand->amounts);
    vector_for_each (amount, &strand->amounts) {
        uint32_t place = code->paths.items[amount->path].key.place;
        writer->own.items[place * columns + sheet_column(writer->sheet, amount->metric)].self +=
            amount->value;
        if (!is_listed.items[place]++)
            TRY(items_push(&writer->items,
                           (struct item){code_place(code, amount->path)->function, place, NULL}));
    }
    TRY(call_graph_fill(&writer->graph, code, writer->sheet, strand));
    vector_for_each (arc, &writer->graph.arcs)
        TRY(items_push(
            &writer->items,
            (struct item){code->places.items[arc->key.caller].key.function, arc->key.caller, arc}));
    return vector_sort_by_key(&writer->items, item_order);
}

/* Readers know a function by its file too. One in assembly has lines, but no definition. */
static struct error *find_homes(struct writer *writer)
{
    const struct code *code = &writer->profile->code;
    TRY(file_list_resize(&writer->homes, code->functions.count));
    vector_for_each (place, &code->places)
        if (place->key.file)
            writer->homes.items[place->key.function] = place->key.file;
    for (uint32_t i = 0; i < code->functions.count; i++)
        if (function_file(code_function(code, i)))
            writer->homes.items[i] = function_file(code_function(code, i));
    return NULL;
}

static void print_totals(const struct writer *writer)
{
    const size_t columns = writer->graph.columns;
    fputs("\ntotals:", writer->file);
    for (size_t column = 0; column < columns; column++) {
        double total = 0;
        for (size_t i = column; i < writer->own.count; i += columns)
            total += fmax(writer->own.items[i].self, 0);
        fprintf(writer->file, " %.0f", total);
    }
    fputc('\n', writer->file);
}

static struct error *write_file(struct export_job *job)
{
    struct sheet *sheet = job->state;
    AUTO(writer)
    struct writer writer = {job->file, job->profile, sheet, .graph.by_line = true};
    TRY(list_items(&writer, sheet->strands.items));
    TRY(find_homes(&writer));
    TRY(print_head(&writer));
    vector_for_each (item, &writer.items) {
        if (item == writer.items.items || item->function != item[-1].function)
            TRY(begin_function(&writer, item->function));
        TRY(print_item(&writer, item));
    }
    print_totals(&writer);
    return NULL;
}

static bool recognises(const char *path)
{
    return export_is_ours(path, 0, FIRST_LINE "version: 1\ncreator: rankprof ");
}

static void deinit(void *state)
{
    sheet_deinit(state);
}

const struct exporter callgrind_exporter = {
    .name = "callgrind",
    .suffix = ".callgrind",
    .hint = "open it with: kcachegrind %s",
    .needs = {.events = true, .calls = true},
    .state_size = sizeof(struct sheet),
    .recognises = recognises,
    .add = add,
    .write = write_file,
    .deinit = deinit,
};
