/* pprof's gzipped protocol buffer: a sample for each thread and call path. */
#include <math.h>
#include <zlib.h>

#include "base/draft.h"
#include "base/scope.h"
#include "export/export.h"
#include "export/pprof_tables.h"
#include "export/words.h"

DEFINE_MAP(rows_by_path, uint32_t, bool);

/* With NULL for `text`, it is the number. */
static struct error *add_label(struct pprof_writer *writer, struct buffer *labels, const char *key,
                               const char *text, uint32_t number)
{
    size_t start = protobuf_begin(labels, SAMPLE_LABEL);
    TRY(pprof_add_string(writer, labels, LABEL_KEY, key));
    if (text) {
        TRY(pprof_add_string(writer, labels, LABEL_TEXT, text));
    } else {
        protobuf_number(labels, LABEL_NUMBER, number);
        /* pprof drops a 0 that has no unit. This one it does not print. */
        TRY(pprof_add_string(writer, labels, LABEL_UNIT, "count"));
    }
    protobuf_end(labels, start);
    return NULL;
}

static struct error *add_sample(struct pprof_writer *writer, uint32_t path, const uint64_t *values,
                                const struct buffer *labels)
{
    struct buffer *message = &writer->message;
    size_t start = protobuf_begin(message, SAMPLE_LOCATIONS);
    for (; path != PATH_ROOT; path = writer->frames.items[path].caller) {
        if (!writer->frames.items[path].location)
            TRY(pprof_find_frame(writer, path));
        buffer_add_varint(message, writer->frames.items[path].location);
    }
    protobuf_end(message, start);
    start = protobuf_begin(message, SAMPLE_VALUES);
    for (size_t i = 0; i < writer->sheet->metrics.count; i++)
        buffer_add_varint(message, values[i]);
    protobuf_end(message, start);
    buffer_add(message, labels->bytes, labels->size);
    message->failed |= labels->failed;
    pprof_send(writer, PROFILE_SAMPLE, message);
    return NULL;
}

static struct error *add_strand(struct pprof_writer *writer, const struct strand *strand)
{
    const size_t columns = writer->sheet->metrics.count;
    AUTO(buffer) struct buffer labels = {0};
    AUTO(rows_by_path) struct rows_by_path rows = {0};
    AUTO(u64_vector) struct u64_vector values = {0};
    TRY(add_label(writer, &labels, "rank", NULL, strand->rank));
    TRY(add_label(writer, &labels, "thread", NULL, strand->thread));
    TRY(add_label(writer, &labels, "host", strand->host, 0));
    vector_for_each (amount, &strand->amounts) {
        struct rows_by_path_entry *row;
        TRY(rows_by_path_insert(&rows, amount->path, &row));
        TRY(u64_vector_resize(&values, rows.count * columns));
        values.items[(size_t)(row - rows.items) * columns +
                     sheet_column(writer->sheet, amount->metric)] =
            (uint64_t)llround(amount->value * (amount->metric == METRIC_TIME ? 1e9 : 1));
    }
    for (size_t i = 0; i < rows.count; i++)
        TRY(add_sample(writer, rows.items[i].key, &values.items[i * columns], &labels));
    return NULL;
}

static struct error *add_type(struct pprof_writer *writer, uint32_t field, uint32_t metric)
{
    TRY(pprof_add_string(writer, &writer->message, TYPE_NAME,
                         metric_name(writer->profile, metric)));
    TRY(pprof_add_string(writer, &writer->message, TYPE_UNIT,
                         metric == METRIC_TIME ? "nanoseconds" : "count"));
    pprof_send(writer, field, &writer->message);
    return NULL;
}

/* pprof takes the first mapping for the program. */
static struct error *add_program(struct pprof_writer *writer)
{
    const struct code *code = &writer->profile->code;
    uint64_t id;
    vector_for_each (module, &code->modules)
        if (!strcmp(module->value.symbols->path, writer->sheet->program))
            return pprof_find_mapping(writer, &module->value, &id);
    return NULL;
}

static struct error *add_head(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct rank_info *info = &profile->launch->first.info;
    AUTO(text_list) struct text_vector remarks = {0};
    TRY(pprof_add_string(writer, NULL, 0, ""));
    TRY(text_list_add(&remarks, "Creator: " EXPORT_CREATOR));
    TRY(words_add_remarks(&remarks, profile));
    vector_for_each (remark, &remarks)
        TRY(pprof_add_string(writer, &writer->out, PROFILE_COMMENT, *remark));
    vector_for_each (metric, &writer->sheet->metrics)
        TRY(add_type(writer, PROFILE_SAMPLE_TYPE, *metric));
    TRY(add_type(writer, PROFILE_PERIOD_TYPE, METRIC_TIME));
    TRY(pprof_add_string(writer, &writer->out, PROFILE_DEFAULT_TYPE,
                         metric_name(profile, METRIC_TIME)));
    protobuf_number(&writer->out, PROFILE_PERIOD, info->period_ns);
    protobuf_number(&writer->out, PROFILE_TIME, profile->launch->started_unix_ns);
    protobuf_number(&writer->out, PROFILE_DURATION, (uint64_t)llround(profile->wall_s * 1e9));
    return add_program(writer);
}

static struct error *compress_all(struct pprof_writer *writer, gzFile file, const char *path)
{
    TRY(pprof_writer_prepare(writer));
    TRY(add_head(writer));
    vector_for_each (strand, &writer->sheet->strands) {
        TRY(add_strand(writer, strand));
        if (writer->out.failed)
            return error_no_memory();
        if (writer->out.size && !gzwrite(file, writer->out.bytes, (unsigned)writer->out.size))
            return error_cannot_write(path);
        writer->out.size = 0;
    }
    return NULL;
}

static struct error *write_file(struct export_job *job)
{
    AUTO(pprof_writer) struct pprof_writer writer = {.profile = job->profile, .sheet = job->state};
    AUTO_CLOSE int fd = dup(fileno(job->file));
    gzFile file = fd < 0 ? NULL : gzdopen(fd, "w");
    if (!file)
        return error_cannot_write(job->path);
    take_fd(&fd);
    struct error *error = compress_all(&writer, file, job->path);
    return gzclose(file) == Z_OK || error ? error : error_cannot_write(job->path);
}

static struct error *add(struct export_job *job, const struct slice *slice)
{
    return sheet_add(job->state, job->profile, slice);
}

static bool recognises(const char *path)
{
    return export_is_ours(path, 4, "Creator: rankprof ");
}

static void deinit(void *state)
{
    sheet_deinit(state);
}

const struct exporter pprof_exporter = {
    .name = "pprof",
    .suffix = ".pb.gz",
    .hint = "open it with: go tool pprof %s",
    .needs = {.events = true},
    .state_size = sizeof(struct sheet),
    .recognises = recognises,
    .add = add,
    .write = write_file,
    .deinit = deinit,
};
