#include "base/scope.h"
#include "export/cube/model.h"
#include "export/export.h"
#include "export/words.h"

#define BY_SAMPLES " The sum for a call site is split among its callers as the samples are."
#define AT_HOME                                                                                    \
    " The probe knows only the calling function. If samples found that on one call path, all are " \
    "put there, and otherwise under [any caller]."

static const struct description {
    const char *key, *name, *unit, *text;
    unsigned depth;
} descriptions[CUBE_EVENTS] = {
    {"time", "Time", "sec", "The threads' wall time, shared out by samples.", 0},
    {"visits", "Counted calls", "occ",
     "MPI calls, and entries into OpenMP regions. No other call is counted." AT_HOME, 0},
    {"mpi_time", "MPI time", "sec", "The time in MPI calls by the probe's clock." BY_SAMPLES, 0},
    {"mpi_wait", "Waiting", "sec", "MPI time spent waiting for another rank." BY_SAMPLES, 1},
    [CUBE_MPI_WAIT_KINDS + WAIT_LATE_SENDER] = {"mpi_latesender", "Late sender", "sec",
                                                "A receive waited for its send.", 2},
    [CUBE_MPI_WAIT_KINDS + WAIT_LATE_RECEIVER] = {"mpi_latereceiver", "Late receiver", "sec",
                                                  "A send waited for its receive.", 2},
    [CUBE_MPI_WAIT_KINDS + WAIT_BARRIER] = {"mpi_barrier_wait", "Wait at barrier", "sec",
                                            "A barrier waited for its last rank.", 2},
    [CUBE_MPI_WAIT_KINDS + WAIT_N_BY_N] = {"mpi_wait_nxn", "Wait at N x N", "sec",
                                           "A collective of all with all waited for the last.", 2},
    [CUBE_MPI_WAIT_KINDS + WAIT_LATE_BROADCAST] = {"mpi_latebroadcast", "Late broadcast", "sec",
                                                   "A collective waited for its root.", 2},
    [CUBE_MPI_WAIT_KINDS + WAIT_EARLY_REDUCE] = {"mpi_earlyreduce", "Early reduce", "sec",
                                                 "A root waited for the other ranks.", 2},
    {"omp_wait", "OpenMP waiting", "sec",
     "By the probe's clock. A thread's sum is split among call paths as its samples are.", 0},
    {"omp_barrier_wait", "Wait at barrier", "sec", "For the rest of the team, or for tasks.", 1},
    {"omp_lock_wait", "Wait for a lock", "sec", "Or for a critical or an ordered section.", 1},
    {"omp_idle_threads", "Idle threads", "sec", "Workers between parallel regions.", 1},
    {"bytes_sent", "Bytes sent", "bytes", "By MPI calls." AT_HOME, 0},
    {"bytes_received", "Bytes received", "bytes", "By MPI calls." AT_HOME, 0},
};

DEFINE_MAP(region_ids, uint32_t, bool);

static struct error *print_element(FILE *file, const char *name, const char *text)
{
    fprintf(file, "<%s>", name);
    TRY(words_print_xml(file, text));
    fprintf(file, "</%s>", name);
    return NULL;
}

static struct error *print_attributes(const struct profile *profile, FILE *file)
{
    AUTO(text_list) struct text_vector remarks = {0};
    fputs("<attr key=\"Creator\" value=\"" EXPORT_CREATOR "\"/>\n"
          "<attr key=\"CUBE_CT_AGGR\" value=\"SUM\"/>\n",
          file);
    TRY(words_add_remarks(&remarks, profile));
    for (size_t i = 0; i < remarks.count; i++) {
        fprintf(file, "<attr key=\"Remark %02zu\" value=\"", i + 1);
        TRY(words_print_xml(file, remarks.items[i]));
        fputs("\"/>\n", file);
    }
    fputs("<doc><mirrors></mirrors></doc>\n", file);
    return NULL;
}

static struct error *print_metrics(const struct cube_model *model, FILE *file)
{
    AUTO(text_list) struct text_vector keys = {0};
    unsigned open = 0;
    fputs("<metrics>\n", file);
    for (size_t i = 0; i < model->metrics.count; i++) {
        if (!model->metrics.items[i].is_measured)
            continue;
        struct description about = {.unit = "occ", .text = "An event, shared out by samples."};
        if (i < CUBE_EVENTS)
            about = descriptions[i];
        else
            about.key = about.name =
                metric_name(model->profile, model->sheet->metrics.items[i - CUBE_EVENTS + 1]);
        for (; open > about.depth; open--)
            fputs("</metric>\n", file);
        open++;
        fprintf(file, "<metric id=\"%zu\" type=\"EXCLUSIVE\">", keys.count);
        TRY(words_add_identifier(&keys, about.key, "_"));
        TRY(print_element(file, "disp_name", about.name));
        TRY(print_element(file, "uniq_name", keys.items[keys.count - 1]));
        TRY(print_element(file, "dtype", cube_is_whole_number(i) ? "UINT64" : "DOUBLE"));
        TRY(print_element(file, "uom", about.unit));
        TRY(print_element(file, "url", ""));
        TRY(print_element(file, "descr", about.text));
        fputc('\n', file);
    }
    for (; open; open--)
        fputs("</metric>\n", file);
    fputs("</metrics>\n", file);
    return NULL;
}

static struct error *print_region(const struct code *code, uint32_t index, size_t id, FILE *file)
{
    static const struct function any_caller = {.name = "[any caller]", .label = "[any caller]"};
    bool is_own = index == CUBE_ANY_CALLER;
    const struct function *function = is_own ? &any_caller : code_function(code, index);
    const struct module *module = is_own ? NULL : code_module(code, index);
    const char *symbol = function->symbol ? function->symbol->symbol : NULL;
    fprintf(file, "<region id=\"%zu\" mod=\"", id);
    TRY(words_print_xml(file, function_file(function) ? function_file(function)
                              : module                ? module->name
                                                      : ""));
    fprintf(file, "\" begin=\"%lld\" end=\"-1\">",
            function_line(function) ? (long long)function_line(function) : -1);
    TRY(print_element(file, "name", function->label));
    TRY(print_element(file, "mangled_name", symbol ? symbol : function->name));
    TRY(print_element(file, "paradigm", function->call ? "mpi" : "sampling"));
    TRY(print_element(file, "role", module || function->call ? "function" : "artificial"));
    TRY(print_element(file, "url", ""));
    TRY(print_element(file, "descr", module ? module->symbols->path : ""));
    fputs("</region>\n", file);
    return NULL;
}

static struct error *print_program(const struct cube_model *model, FILE *file)
{
    const struct cube_nodes *nodes = &model->tree.nodes;
    AUTO(region_ids) struct region_ids regions = {0};
    AUTO(u32_vector) struct u32_vector walk = {0};
    struct region_ids_entry *region;
    fputs("<program>\n", file);
    TRY(u32_vector_resize(&walk, nodes->count));
    vector_for_each (node, nodes) {
        walk.items[node->value.id] = (uint32_t)(node - nodes->items);
        TRY(region_ids_insert(&regions, node->key.function, &region));
        if (!region->value)
            TRY(print_region(&model->profile->code, region->key, regions.count - 1, file));
        region->value = true;
    }
    for (uint32_t id = 0; id < walk.count; id++) {
        const struct cube_nodes_entry *node = &nodes->items[walk.items[id]];
        TRY(region_ids_insert(&regions, node->key.function, &region));
        fprintf(file, "<cnode id=\"%u\" calleeId=\"%td\">\n", id, region - regions.items);
        while (node && node->value.id + node->value.size == id + 1) {
            fputs("</cnode>\n", file);
            node = node == nodes->items ? NULL : &nodes->items[node->key.parent];
        }
    }
    fputs("</program>\n", file);
    return NULL;
}

static struct error *print_system(const struct cube_model *model, FILE *file)
{
    const struct strand *before = NULL;
    unsigned hosts = 0, ranks = 0;
    fputs("<system>\n<systemtreenode Id=\"0\">", file);
    TRY(print_element(file, "name", model->profile->launch->name));
    fputs("<class>machine</class>\n", file);
    for (size_t id = 0; id < model->strands.count; id++) {
        const struct strand *strand = &model->sheet->strands.items[model->strands.items[id]];
        bool new_rank = !before || strand->rank != before->rank;
        bool new_host = !before || strand->host != before->host;
        fputs(before && new_rank ? "</locationgroup>\n" : "", file);
        fputs(before && new_host ? "</systemtreenode>\n" : "", file);
        if (new_host) {
            fprintf(file, "<systemtreenode Id=\"%u\">", ++hosts);
            TRY(print_element(file, "name", strand->host));
            fputs("<class>node</class>\n", file);
        }
        if (new_rank)
            fprintf(file,
                    "<locationgroup Id=\"%u\"><name>rank %u</name><rank>%u</rank>"
                    "<type>process</type>\n",
                    ranks++, strand->rank, strand->rank);
        fprintf(file,
                "<location Id=\"%zu\"><name>thread %u</name><rank>%u</rank><type>thread</type>"
                "</location>\n",
                id, strand->thread, strand->thread);
        before = strand;
    }
    fputs("</locationgroup>\n</systemtreenode>\n</systemtreenode>\n"
          "<topologies></topologies>\n</system>\n",
          file);
    return NULL;
}

struct error *cube_print_anchor(const struct cube_model *model, FILE *file)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.3\">\n", file);
    TRY(print_attributes(model->profile, file));
    TRY(print_metrics(model, file));
    TRY(print_program(model, file));
    TRY(print_system(model, file));
    fputs("</cube>\n", file);
    return NULL;
}
