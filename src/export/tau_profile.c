#include "export/tau_profile.h"

#include <inttypes.h>

#include "base/scope.h"
#include "export/export.h"
#include "export/words.h"
#include "output/printable.h"

/* In columns. A row has two names and two files, and TAU's pprof reads lines of up to 64 KiB. */
#define LONGEST_NAME 2000

/* Quotes would end a name, and an arrow would make it a call path. */
static struct error *clean(const char *text, char **copy)
{
    TRY(printable_line(text, copy));
    printable_cut(*copy, LONGEST_NAME, LONGEST_NAME / 2);
    for (char *at = *copy; *at; at++) {
        if (*at == '"')
            *at = '\'';
        if (at[0] == '=' && at[1] == '>')
            *at = '-';
    }
    return NULL;
}

static struct error *add_name(struct text_vector *names, const struct function *function)
{
    AUTO_FREE char *name = NULL;
    AUTO_FREE char *file = NULL;
    TRY(clean(function->label, &name));
    if (!function_file(function) || !function_line(function))
        return text_list_add(names, "%s", name);
    TRY(clean(function_file(function), &file));
    return text_list_add(names, "%s [{%s} {%u,0}]", name, file, function_line(function));
}

struct error *tau_common_fill(struct tau_common *common)
{
    const struct code *code = &common->profile->code;
    TRY(text_list_add(&common->names, ".TAU application"));
    for (uint32_t i = PATH_ROOT + 1; i < code->functions.count; i++)
        TRY(add_name(&common->names, code_function(code, i)));
    TRY(text_list_add(&common->remarks, "Calls: counted only in the group COUNTED; any other row "
                                        "has 1, so its time per call means nothing"));
    TRY(text_list_add(&common->remarks,
                      "User events: the count and the mean are exact; the minimum and maximum are "
                      "the limits of the class, and the deviation is not known"));
    TRY(words_add_remarks(&common->remarks, common->profile));
    return command_format(&common->profile->launch->first.info.command, &common->command);
}

void tau_common_deinit(struct tau_common *common)
{
    text_list_deinit(&common->names);
    text_list_deinit(&common->remarks);
    free(common->command);
}

static struct error *find_row(struct tau_profile *profile, uint32_t function, size_t *index)
{
    struct tau_rows_entry *row;
    TRY(tau_rows_insert(&profile->rows, function, &row));
    *index = (size_t)(row - profile->rows.items);
    return flow_table_resize(&profile->flows, profile->rows.count * profile->graph.columns);
}

struct error *tau_profile_fill(struct tau_profile *profile)
{
    const struct tau_common *common = profile->common;
    struct call_graph *graph = &profile->graph;
    size_t caller, callee;
    TRY(call_graph_fill(graph, &common->profile->code, common->sheet, profile->strand));
    TRY(find_row(profile, PATH_ROOT, &caller));
    vector_for_each (arc, &graph->arcs) {
        TRY(find_row(profile, arc->key.caller, &caller));
        TRY(find_row(profile, arc->key.callee, &callee));
        profile->rows.items[caller].value.calls_made += arc->value.calls;
        profile->rows.items[callee].value.calls += arc->value.calls;
        for (size_t i = 0; i < graph->columns; i++) {
            struct flow_sums flow = call_graph_flows(graph, arc)[i];
            profile->flows.items[callee * graph->columns + i].self += flow.self;
            profile->flows.items[callee * graph->columns + i].through += flow.entering;
            profile->flows.items[i].through += arc->key.caller == PATH_ROOT ? flow.entering : 0;
        }
    }
    return NULL;
}

void tau_profile_deinit(struct tau_profile *profile)
{
    call_graph_deinit(&profile->graph);
    tau_rows_deinit(&profile->rows);
    flow_table_deinit(&profile->flows);
}

static struct error *print_attribute(FILE *file, const char *name, const char *value)
{
    AUTO_FREE char *copy = NULL;
    TRY(printable_line(value, &copy));
    printable_cut(copy, LONGEST_NAME, LONGEST_NAME / 2);
    fprintf(file, "<attribute><name>%s</name><value>", name);
    TRY(words_print_xml(file, copy));
    fputs("</value></attribute>", file);
    return NULL;
}

static struct error *print_metadata(const struct tau_profile *profile, FILE *file,
                                    const char *metric)
{
    const struct strand *strand = profile->strand;
    const struct text_vector *remarks = &profile->common->remarks;
    char text[32];
    fputs("<metadata>", file);
    TRY(print_attribute(file, "Metric Name", metric));
    TRY(print_attribute(file, "Creator", EXPORT_CREATOR));
    snprintf(text, sizeof text, "%u", strand->rank);
    TRY(print_attribute(file, "Rank", text));
    snprintf(text, sizeof text, "%u", strand->thread);
    TRY(print_attribute(file, "Thread", text));
    TRY(print_attribute(file, "Thread Name", strand->name));
    TRY(print_attribute(file, "Hostname", strand->host));
    TRY(print_attribute(file, "Command Line", profile->common->command));
    for (size_t i = 0; i < remarks->count; i++) {
        snprintf(text, sizeof text, "Remark %02zu", i + 1);
        TRY(print_attribute(file, text, remarks->items[i]));
    }
    fputs("</metadata>\n", file);
    return NULL;
}

static void print_numbers(FILE *file, const struct function *function, struct tau_row row,
                          struct flow_sums flow, double scale, bool is_arc)
{
    /* ParaProf drops a row that has no calls. */
    fprintf(file, " %" PRIu64 " %" PRIu64 " %.3f %.3f 0 GROUP=\"%s%s%s\"\n", MAX(row.calls, 1),
            row.calls_made, flow.self > 0 ? scale * flow.self : 0,
            flow.through > 0 ? scale * flow.through : 0, row.calls ? "COUNTED" : "SAMPLED",
            function->call ? " | MPI" : "", is_arc ? " | TAU_CALLPATH" : "");
}

static void print_sizes(FILE *file, const struct rank_traffic_list *sizes)
{
    static const char *const kinds[TRAFFIC_KIND_COUNT] = {
        [TRAFFIC_MESSAGE] = "Message size sent",
        [TRAFFIC_COLLECTIVE] = "Message size for collectives",
        [TRAFFIC_ONE_SIDED] = "Message size for one-sided calls",
        [TRAFFIC_FILE] = "Size of MPI-IO reads and writes"};
    size_t count = 0;
    vector_for_each (size, sizes)
        count += size->kind < TRAFFIC_KIND_COUNT && size->messages;
    if (count)
        fprintf(file, "%zu userevents\n# eventname numevents max min mean sumsqr\n", count);
    vector_for_each (size, sizes) {
        if (size->kind >= TRAFFIC_KIND_COUNT || !size->messages)
            continue;
        unsigned class = MIN((unsigned)size->key, SIZE_CLASS_COUNT - 1);
        uint64_t least = (UINT64_C(1) << class) / 2, most = (UINT64_C(1) << class) - 1;
        double mean = (double)size->bytes / (double)size->messages;
        fprintf(file,
                "\"%s, %" PRIu64 " to %" PRIu64 " bytes\" %" PRIu64 " %" PRIu64 " %" PRIu64
                " %.17g %.17g\n",
                kinds[size->kind], least, most, size->messages, most, least, mean,
                mean * (double)size->bytes);
    }
}

struct error *tau_profile_print(const struct tau_profile *profile, FILE *file, size_t column,
                                const char *metric)
{
    const struct code *code = &profile->common->profile->code;
    const struct call_graph *graph = &profile->graph;
    char *const *names = profile->common->names.items;
    const double scale = profile->common->sheet->metrics.items[column] == METRIC_TIME ? 1e6 : 1;
    fprintf(file, "%zu templated_functions_MULTI_%s\n# Name Calls Subrs Excl Incl ProfileCalls # ",
            profile->rows.count + graph->arcs.count, metric);
    TRY(print_metadata(profile, file, metric));
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct tau_rows_entry *row = &profile->rows.items[i];
        fprintf(file, "\"%s\"", names[row->key]);
        print_numbers(file, code_function(code, row->key), row->value,
                      profile->flows.items[i * graph->columns + column], scale, false);
    }
    vector_for_each (arc, &graph->arcs) {
        fprintf(file, "\"%s => %s\"", names[arc->key.caller], names[arc->key.callee]);
        print_numbers(file, code_function(code, arc->key.callee),
                      (struct tau_row){.calls = arc->value.calls},
                      call_graph_flows(graph, arc)[column], scale, true);
    }
    fputs("0 aggregates\n", file);
    print_sizes(file, &profile->strand->sizes);
    return NULL;
}
