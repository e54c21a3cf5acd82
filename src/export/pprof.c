/* pprof's gzipped protocol buffer: a sample for each thread and call path. */
#include <math.h>
#include <zlib.h>

#include "base/draft.h"
#include "base/scope.h"
#include "export/export.h"
#include "export/protobuf.h"
#include "export/sheet.h"
#include "export/words.h"
#include "output/printable.h"

/* The numbers of the fields, from profile.proto. */
/* clang-format off */
enum {
    PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_MAPPING = 3, PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5, PROFILE_STRING = 6, PROFILE_TIME = 9, PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11, PROFILE_PERIOD = 12, PROFILE_COMMENT = 13, PROFILE_DEFAULT_TYPE = 14,
    TYPE_NAME = 1, TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3,
    LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3, LABEL_UNIT = 4,
    MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINED = 10,
    LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4,
    LINE_FUNCTION = 1, LINE_NUMBER = 2,
    FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_SYMBOL = 3, FUNCTION_FILE = 4, FUNCTION_LINE = 5,
};
/* clang-format on */

/* pprof's lines have no file, so a function with lines in two files is two of them. */
struct function_key {
    const char *file;
    uint64_t function;
};

DEFINE_MAP(string_ids, const char *, bool);
DEFINE_MAP(function_ids, struct function_key, bool);
DEFINE_MAP(mapping_ids, const struct module *, bool);
DEFINE_MAP(chain_ids, struct chain_key, bool);
DEFINE_MAP(rows_by_path, uint32_t, bool);

/* The frame in which a path ends: a function, and the calls inlined into it. */
struct frame {
    uint32_t location; /* 0 until it is needed */
    uint32_t caller;   /* a path */
};

DEFINE_VECTOR(frames, struct frame);

/* Strings, functions and locations go to `out` when first used, before the `message` that does. */
struct writer {
    struct profile *profile;
    const struct sheet *sheet;
    struct buffer out, message;
    struct string_ids strings;
    struct function_ids functions;
    struct mapping_ids mappings;
    struct chain_ids inlined;   /* pairs of places */
    struct chain_ids locations; /* an inner chain's id or 0, and a place; true once written */
    struct frames frames;       /* by path */
};

static void writer_deinit(struct writer *writer)
{
    buffer_deinit(&writer->out);
    buffer_deinit(&writer->message);
    string_ids_deinit(&writer->strings);
    function_ids_deinit(&writer->functions);
    mapping_ids_deinit(&writer->mappings);
    chain_ids_deinit(&writer->inlined);
    chain_ids_deinit(&writer->locations);
    frames_deinit(&writer->frames);
}

static struct error *add_string(struct writer *writer, struct buffer *message, uint32_t field,
                                const char *text)
{
    struct string_ids_entry *id;
    TRY(text_pool_intern(&writer->profile->code.texts, text ? text : "", &text));
    TRY(string_ids_insert(&writer->strings, text, &id));
    if (!id->value) {
        AUTO_FREE char *line = NULL;
        TRY(printable_line(text, &line));
        protobuf_text(&writer->out, PROFILE_STRING, line);
        id->value = true;
    }
    if (message)
        protobuf_number(message, field, (uint64_t)(id - writer->strings.items));
    return NULL;
}

static void send(struct writer *writer, uint32_t field, struct buffer *message)
{
    protobuf_bytes(&writer->out, field, message->bytes, message->size);
    writer->out.failed |= message->failed;
    message->size = 0;
}

static struct error *find_mapping(struct writer *writer, const struct module *module, uint64_t *id)
{
    struct mapping_ids_entry *entry;
    TRY(mapping_ids_insert(&writer->mappings, module, &entry));
    *id = (uint64_t)(entry - writer->mappings.items) + 1;
    if (entry->value)
        return NULL;
    entry->value = true;
    AUTO(buffer) struct buffer message = {0};
    protobuf_number(&message, MAPPING_ID, *id);
    TRY(add_string(writer, &message, MAPPING_FILE, module->symbols->path));
    /* So pprof does not look for the binaries. */
    for (uint32_t field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
        protobuf_number(&message, field, true);
    send(writer, PROFILE_MAPPING, &message);
    return NULL;
}

static struct error *add_line(struct writer *writer, struct buffer *location,
                              const struct place *place)
{
    struct function_ids_entry *entry;
    TRY(function_ids_insert(&writer->functions, (struct function_key){place->file, place->function},
                            &entry));
    uint64_t id = (uint64_t)(entry - writer->functions.items) + 1;
    size_t start = protobuf_begin(location, LOCATION_LINE);
    protobuf_number(location, LINE_FUNCTION, id);
    protobuf_number(location, LINE_NUMBER, place->line);
    protobuf_end(location, start);
    if (entry->value)
        return NULL;
    entry->value = true;
    const struct function *function = code_function(&writer->profile->code, place->function);
    AUTO(buffer) struct buffer message = {0};
    protobuf_number(&message, FUNCTION_ID, id);
    TRY(add_string(writer, &message, FUNCTION_NAME, function->label));
    /* pprof would take a name that equals its symbol for its own to shorten. */
    if (function->symbol && function->symbol->symbol &&
        strcmp(function->symbol->symbol, function->label) != 0)
        TRY(add_string(writer, &message, FUNCTION_SYMBOL, function->symbol->symbol));
    TRY(add_string(writer, &message, FUNCTION_FILE, place->file));
    if (place->file == function_file(function))
        protobuf_number(&message, FUNCTION_LINE, function_line(function));
    send(writer, PROFILE_FUNCTION, &message);
    return NULL;
}

static uint32_t place_of(const struct code *code, uint32_t path)
{
    return code->paths.items[path].key.place;
}

static struct error *find_frame(struct writer *writer, uint32_t path)
{
    const struct code *code = &writer->profile->code;
    struct frame frame = {.caller = path};
    struct chain_ids_entry *chain;
    for (bool is_inlined = true; is_inlined;) {
        uint32_t place = place_of(code, frame.caller);
        TRY(chain_ids_insert(&writer->locations, (struct chain_key){frame.location, place},
                             &chain));
        frame.location = (uint32_t)(chain - writer->locations.items) + 1;
        frame.caller = code_caller(code, frame.caller);
        is_inlined = chain_ids_find(&writer->inlined,
                                    (struct chain_key){place_of(code, frame.caller), place});
    }
    writer->frames.items[path] = frame;
    if (chain->value)
        return NULL;
    chain->value = true;
    AUTO(buffer) struct buffer message = {0};
    const struct module *module = code_module(code, code_place(code, path)->function);
    uint64_t mapping = 0;
    if (module)
        TRY(find_mapping(writer, module, &mapping));
    protobuf_number(&message, LOCATION_ID, frame.location);
    protobuf_number(&message, LOCATION_MAPPING, mapping);
    for (; path != frame.caller; path = code_caller(code, path))
        TRY(add_line(writer, &message, code_place(code, path)));
    send(writer, PROFILE_LOCATION, &message);
    return NULL;
}

/* With NULL for `text`, it is the number. */
static struct error *add_label(struct writer *writer, struct buffer *labels, const char *key,
                               const char *text, uint32_t number)
{
    size_t start = protobuf_begin(labels, SAMPLE_LABEL);
    TRY(add_string(writer, labels, LABEL_KEY, key));
    if (text) {
        TRY(add_string(writer, labels, LABEL_TEXT, text));
    } else {
        protobuf_number(labels, LABEL_NUMBER, number);
        /* pprof drops a 0 that has no unit. This one it does not print. */
        TRY(add_string(writer, labels, LABEL_UNIT, "count"));
    }
    protobuf_end(labels, start);
    return NULL;
}

static struct error *add_sample(struct writer *writer, uint32_t path, const uint64_t *values,
                                const struct buffer *labels)
{
    struct buffer *message = &writer->message;
    size_t start = protobuf_begin(message, SAMPLE_LOCATIONS);
    for (; path != PATH_ROOT; path = writer->frames.items[path].caller) {
        if (!writer->frames.items[path].location)
            TRY(find_frame(writer, path));
        buffer_add_varint(message, writer->frames.items[path].location);
    }
    protobuf_end(message, start);
    start = protobuf_begin(message, SAMPLE_VALUES);
    for (size_t i = 0; i < writer->sheet->metrics.count; i++)
        buffer_add_varint(message, values[i]);
    protobuf_end(message, start);
    buffer_add(message, labels->bytes, labels->size);
    message->failed |= labels->failed;
    send(writer, PROFILE_SAMPLE, message);
    return NULL;
}

static struct error *add_strand(struct writer *writer, const struct strand *strand)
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

static struct error *add_type(struct writer *writer, uint32_t field, uint32_t metric)
{
    TRY(add_string(writer, &writer->message, TYPE_NAME, metric_name(writer->profile, metric)));
    TRY(add_string(writer, &writer->message, TYPE_UNIT,
                   metric == METRIC_TIME ? "nanoseconds" : "count"));
    send(writer, field, &writer->message);
    return NULL;
}

/* pprof takes the first mapping for the program. */
static struct error *add_program(struct writer *writer)
{
    const struct code *code = &writer->profile->code;
    uint64_t id;
    vector_for_each (module, &code->modules)
        if (!strcmp(module->value.symbols->path, writer->sheet->program))
            return find_mapping(writer, &module->value, &id);
    return NULL;
}

static struct error *add_head(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    const struct rank_info *info = &profile->launch->first.info;
    AUTO(text_list) struct text_vector remarks = {0};
    TRY(add_string(writer, NULL, 0, ""));
    TRY(text_list_add(&remarks, "Creator: " EXPORT_CREATOR));
    TRY(words_add_remarks(&remarks, profile));
    vector_for_each (remark, &remarks)
        TRY(add_string(writer, &writer->out, PROFILE_COMMENT, *remark));
    vector_for_each (metric, &writer->sheet->metrics)
        TRY(add_type(writer, PROFILE_SAMPLE_TYPE, *metric));
    TRY(add_type(writer, PROFILE_PERIOD_TYPE, METRIC_TIME));
    TRY(add_string(writer, &writer->out, PROFILE_DEFAULT_TYPE, metric_name(profile, METRIC_TIME)));
    protobuf_number(&writer->out, PROFILE_PERIOD, info->period_ns);
    protobuf_number(&writer->out, PROFILE_TIME, profile->launch->started_unix_ns);
    protobuf_number(&writer->out, PROFILE_DURATION, (uint64_t)llround(profile->wall_s * 1e9));
    return add_program(writer);
}

static struct error *note_inlining(struct writer *writer)
{
    const struct code *code = &writer->profile->code;
    struct chain_ids_entry *pair;
    vector_for_each (site, &code->sites) {
        const uint32_t *places = &code->site_places.items[site->value.first];
        for (uint32_t i = 1; i < site->value.count; i++)
            TRY(chain_ids_insert(&writer->inlined, (struct chain_key){places[i - 1], places[i]},
                                 &pair));
    }
    return frames_resize(&writer->frames, code->paths.count);
}

static struct error *compress_all(struct writer *writer, gzFile file, const char *path)
{
    TRY(note_inlining(writer));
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
    AUTO(writer) struct writer writer = {.profile = job->profile, .sheet = job->state};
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
