#include "output/json.h"

#include <math.h>

#include "base/scope.h"
#include "binary/binary.h"
#include "output/printable.h"
#include "profile/mpi_quality.h"
#include "profile/trace_quality.h"

#define SCHEMA "{\"schema\": 1,\n"
#define OPENING SCHEMA "\"rows\": ["
/* Jansson escapes only the C0 controls unless it escapes all but ASCII. */
#define STYLE (JSON_ENSURE_ASCII | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(12))

void value_set(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value))
        json_decref(TAKE(*object));
}

void value_append(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value))
        json_decref(TAKE(*array));
}

json_t *text_value(const char *text)
{
    if (!text)
        return json_null();
    AUTO_FREE char *valid = NULL;
    AUTO_ERROR struct error *error = printable_utf8(text, &valid);
    return error ? NULL : json_string(valid);
}

json_t *real_value(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *integer_value(double number)
{
    return fabs(number) < 0x1p63 ? json_integer((json_int_t)number) : json_null();
}

static json_t *list_value(const struct text_vector *texts)
{
    json_t *list = json_array();
    vector_for_each (text, texts)
        value_append(&list, text_value(*text));
    return list;
}

static json_t *ranks_value(const char *text)
{
    if (!text)
        return json_null();
    AUTO(spans) struct spans spans = {0};
    AUTO_ERROR struct error *error = *text ? spans_parse(&spans, text) : NULL;
    json_t *list = error ? NULL : json_array();
    vector_for_each (span, &spans)
        for (json_int_t rank = span->first; rank <= span->last; rank++)
            value_append(&list, json_integer(rank));
    return list;
}

json_t *cell_value(const struct table *table, size_t row, const struct column *column)
{
    if (column->type == COLUMN_RANKS)
        return ranks_value(table_text(table, row, column));
    if (column_is_text(column))
        return text_value(table_text(table, row, column));
    if (column->type == COLUMN_GROUP)
        return json_object();
    double number = table_number(table, row, column);
    if (column->type == COLUMN_FLAG)
        return isnan(number) ? json_null() : json_boolean(number > 0);
    if (column_is_exact(column) && number < 0x1p63)
        return json_integer((json_int_t)table_whole(table, row, column));
    bool real = column->type == COLUMN_SECONDS || column->type == COLUMN_DURATION ||
                column->type == COLUMN_SHARE || column->type == COLUMN_REAL;
    if (column->type == COLUMN_FIGURE)
        real = table_figure(table, row, column)->style != FIGURE_COUNT || number != floor(number) ||
               number >= 0x1p63;
    return real ? real_value(number) : integer_value(number);
}

void value_set_cell(json_t **object, const struct column *column, json_t *value)
{
    if (!column->group) {
        value_set(object, column->key, value);
        return;
    }
    if (!json_object_get(*object, column->group))
        value_set(object, column->group, json_object());
    /* The key is an event's name, and so may be any bytes. */
    AUTO_FREE char *key = NULL;
    AUTO_ERROR struct error *error = printable_utf8(column->key, &key);
    if (json_object_set_new(error ? NULL : json_object_get(*object, column->group), key, value))
        json_decref(TAKE(*object));
}

/* Takes the value. The caller checks the stream at its end. */
static struct error *dump(FILE *out, const char *before, json_t *value)
{
    AUTO_FREE char *text = value ? json_dumps(value, STYLE | JSON_ENCODE_ANY) : NULL;
    json_decref(value);
    if (!text)
        return error_no_memory();
    fprintf(out, "%s%s", before, text);
    return NULL;
}

static json_t *row_value(const struct table *table, size_t row, const uint32_t *rank)
{
    json_t *object = json_object();
    if (rank)
        value_set(&object, "rank", json_integer(*rank));
    for (const struct column *column = table->columns; column_exists(column); column++)
        if (column->key)
            value_set_cell(&object, column, cell_value(table, row, column));
    return object;
}

struct error *json_report_add(struct json_report *report, const struct table *table,
                              const uint32_t *rank)
{
    const char *opening = OPENING "\n";
    if (table->headline && table->rows.count && !report->rows) {
        TRY(dump(report->out, SCHEMA "\"headline\": ", text_value(table->headline)));
        opening = ",\n\"rows\": [\n";
    }
    for (size_t row = 0; row < table->rows.count; row++)
        TRY(dump(report->out, report->rows++ ? ",\n" : opening, row_value(table, row, rank)));
    if (!table->totals || rank)
        return NULL;
    /* This is the only table, so the list of rows ends here, and `finish` closes the next. */
    fputs(report->rows++ ? "\n],\n\"totals\": [" : OPENING "],\n\"totals\": [", report->out);
    for (size_t row = 0; row < table->sections->rows.count; row++)
        TRY(dump(report->out, row ? ",\n" : "\n", row_value(table->sections, row, NULL)));
    return NULL;
}

static json_t *bindings_value(const struct ranks_by_text *bindings)
{
    json_t *list = json_array();
    vector_for_each (binding, bindings) {
        AUTO_FREE char *ranks = NULL;
        AUTO_ERROR struct error *error = spans_format(&binding->value, SIZE_MAX, &ranks);
        json_t *object = json_object();
        value_set(&object, "cpus", text_value(binding->key));
        value_set(&object, "ranks", error ? NULL : text_value(ranks));
        value_append(&list, object);
    }
    return list;
}

static json_t *environment_value(const struct text_vector *settings)
{
    json_t *object = json_object();
    vector_for_each (setting, settings) {
        AUTO_FREE char *name = NULL;
        AUTO_ERROR struct error *error = printable_utf8(*setting, &name);
        char *equals = error ? NULL : strchr(name, '=');
        if (equals)
            *equals = '\0';
        value_set(&object, name, error ? NULL : text_value(equals ? equals + 1 : ""));
    }
    return object;
}

/* By module. The system's libraries are of no interest here. */
static json_t *compilers_value(const struct code *code)
{
    json_t *list = json_array();
    vector_for_each (module, &code->modules) {
        if (binary_path_is_system(module->value.symbols->path))
            continue;
        if (origin_is_probe(module->value.symbols->name))
            continue;
        vector_for_each (compiler, &module->value.symbols->compilers) {
            json_t *object = json_object();
            value_set(&object, "module", text_value(module->value.name));
            value_set(&object, "flags", text_value(*compiler));
            value_append(&list, object);
        }
    }
    return list;
}

json_t *run_value(const struct profile *profile)
{
    const struct rank_info *info = &profile->launch->first.info;
    char started[TIMESTAMP_SIZE];
    AUTO_FREE char *command = NULL;
    AUTO_ERROR struct error *error = command_format(&info->command, &command);
    timestamp_format(info->started_unix_ns, started);
    json_t *hosts = json_array();
    vector_for_each (host, &profile->hosts)
        value_append(&hosts, text_value(host->key));

    json_t *run = json_object();
    value_set(&run, "launch", text_value(profile->launch->name));
    value_set(&run, "label", text_value(*info->label ? info->label : NULL));
    value_set(&run, "started", text_value(started));
    value_set(&run, "command", error ? NULL : text_value(command));
    value_set(&run, "argv", list_value(&info->command));
    value_set(&run, "directory", text_value(info->directory));
    value_set(&run, "launcher", text_value(*info->launcher ? info->launcher : NULL));
    value_set(&run, "machine", text_value(info->machine));
    value_set(&run, "sample_hz",
              real_value(info->period_ns ? 1 / seconds_of(info->period_ns) : NAN));
    value_set(&run, "ranks", integer_value((double)profile->quality.ranks_read));
    value_set(&run, "wall_s", real_value(profile->wall_s));
    value_set(&run, "paused_s",
              real_value(profile->quality.regions.paused_s / (double)profile->quality.ranks_read));
    value_set(&run, "region", text_value(profile->selection->region));
    value_set(&run, "thread_s", real_value(profile->quality.thread_s));
    value_set(&run, "hosts", hosts);
    value_set(&run, "bindings", bindings_value(&profile->bindings));
    value_set(&run, "environment", environment_value(&info->environment));
    value_set(&run, "compilers", compilers_value(&profile->code));
    return run;
}

static json_t *overhead_value(const struct overhead *overhead)
{
    json_t *object = json_object();
    value_set(&object, "share", real_value(overhead_share(overhead)));
    value_set(&object, "total_s", real_value(overhead_seconds(overhead)));
    value_set(&object, "thread_s", real_value(overhead->thread_s));
    value_set(&object, "recorder_s", real_value(overhead->recorder_s));
    value_set(&object, "ends_s", real_value(overhead->ends_s));
    value_set(&object, "samples_s", real_value(overhead->samples_s));
    value_set(&object, "mpi_s", real_value(overhead->mpi_s));
    value_set(&object, "openmp_s", real_value(overhead->openmp_s));
    value_set(&object, "named_regions_s", real_value(overhead->named_regions_s));
    value_set(&object, "io_heap_s", real_value(overhead->io_heap_s));
    value_set(&object, "samples", integer_value((double)overhead->samples));
    value_set(
        &object, "stack_bytes",
        real_value(overhead->samples ? overhead->copied_bytes / (double)overhead->samples : NAN));
    value_set(&object, "mpi_calls", integer_value((double)overhead->mpi_calls));
    value_set(&object, "openmp_entries", integer_value((double)overhead->openmp_entries));
    value_set(&object, "openmp_region_entries",
              integer_value((double)overhead->openmp_region_entries));
    return object;
}

static json_t *trace_value(const struct quality *quality)
{
    json_t *object = json_object();
    value_set(&object, "estimated_bytes", integer_value(quality->trace.estimate.most));
    value_set(&object, "estimated_least_bytes", integer_value(quality->trace.estimate.least));
    value_set(&object, "bytes",
              integer_value(quality->trace.ranks ? (double)quality->trace.bytes : NAN));
    value_set(&object, "ranks", integer_value((double)quality->trace.ranks));
    value_set(&object, "ending", text_value(trace_quality_ending(quality)));
    return object;
}

json_t *quality_value(const struct profile *profile)
{
    const struct quality *quality = &profile->quality;
    /* Losses are counted by rank only. */
    bool narrowed = profile->selection->timed || profile->selection->threads.count ||
                    profile->selection->region;
    double lost = narrowed && quality->lost_samples ? NAN : (double)quality->lost_samples;
    json_t *object = json_object();
    value_set(&object, "samples", integer_value((double)quality->samples));
    value_set(&object, "lost_samples", integer_value(lost));
    value_set(&object, "complete_stacks", real_value(quality_complete_stacks(quality)));
    value_set(&object, "ranks_present", integer_value((double)quality->ranks_present));
    value_set(&object, "ranks_expected", integer_value((double)quality->ranks_expected));
    value_set(&object, "partial", json_boolean(quality->partial));
    double counted = mpi_quality_counted(quality);
    value_set(&object, "mpi_counted", isnan(counted) ? json_null() : json_boolean(counted > 0));
    value_set(&object, "overhead", overhead_value(&quality->overhead));
    value_set(&object, "trace", trace_value(quality));
    value_set(&object, "warnings", list_value(&quality->warnings));
    return object;
}

static void end_rows(const struct json_report *report)
{
    fputs(report->rows ? "\n]" : OPENING "]", report->out);
}

static struct error *finish(struct json_report *report, json_t *run, json_t *quality)
{
    AUTO_ERROR struct error *error = dump(report->out, ",\n\"run\": ", run);
    TRY(dump(report->out, ",\n\"quality\": ", quality));
    fputs("}\n", report->out);
    return TAKE(error);
}

struct error *json_report_finish(struct json_report *report, const struct profile *profile)
{
    end_rows(report);
    return finish(report, run_value(profile), quality_value(profile));
}

struct error *json_report_finish_diff(struct json_report *report, const struct profile *profile,
                                      const struct profile *old, const struct table *comparison)
{
    end_rows(report);
    TRY(dump(report->out, ",\n\"comparison\": ", row_value(comparison, 0, NULL)));
    json_t *before = json_object();
    value_set(&before, "run", run_value(old));
    value_set(&before, "quality", quality_value(old));
    TRY(dump(report->out, ",\n\"old\": ", before));
    return finish(report, run_value(profile), quality_value(profile));
}

struct error *json_report_finish_list(struct json_report *report,
                                      const struct text_vector *warnings)
{
    json_t *quality = json_object();
    value_set(&quality, "warnings", list_value(warnings));
    end_rows(report);
    return finish(report, json_object(), quality);
}
