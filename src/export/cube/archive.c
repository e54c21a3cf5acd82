/* Cube's .cubex: a tar of anchor.xml, and for each metric an index of call paths and their rows. */
#include <inttypes.h>
#include <math.h>

#include "base/scope.h"
#include "base/sort.h"
#include "export/cube/model.h"
#include "export/export.h"

#define ANCHOR "anchor.xml"
#define INDEX_MARK "CUBEX.INDEX"
#define DATA_MARK "CUBEX.DATA"
#define SPARSE_INDEX 1
#define TAR_BLOCK 512
#define MOST_MEGABYTES 8000 /* a tar's member can have 8 GiB */

struct state {
    struct sheet sheet;
    struct waiting waiting;
};

static void begin_member(const struct export_job *job, const char *name, uint64_t size)
{
    struct {
        char name[100], mode[8], user[8], group[8], size[12], time[12], checksum[8], type,
            link[100], magic[6], version[2], rest[247];
    } header = {.mode = "0000644",
                .user = "0000000",
                .group = "0000000",
                .type = '0',
                .magic = "ustar",
                .version = {'0', '0'}};
    _Static_assert(sizeof header == TAR_BLOCK, "a header is one block");
    const uint64_t eleven_digits = (UINT64_C(1) << 33) - 1;
    snprintf(header.name, sizeof header.name, "%s", name);
    snprintf(header.size, sizeof header.size, "%011" PRIo64, size & eleven_digits);
    snprintf(header.time, sizeof header.time, "%011" PRIo64,
             job->profile->launch->started_unix_ns / SECOND & eleven_digits);
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const unsigned char *)&header)[i];
    snprintf(header.checksum, sizeof header.checksum - 1, "%06o", sum & 0777777);
    fwrite(&header, sizeof header, 1, job->file);
}

static void add_zeroes(FILE *file, uint64_t count)
{
    while (count--)
        fputc(0, file);
}

static void end_member(const struct export_job *job, uint64_t size)
{
    add_zeroes(job->file, (TAR_BLOCK - size % TAR_BLOCK) % TAR_BLOCK);
}

static void add_member(const struct export_job *job, const char *name, const void *bytes,
                       size_t size)
{
    begin_member(job, name, size);
    fwrite(bytes, 1, size, job->file);
    end_member(job, size);
}

static struct error *add_anchor(const struct export_job *job, const struct cube_model *model)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    AUTO_FCLOSE FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return error_no_memory();
    TRY(cube_print_anchor(model, stream));
    if (fflush(stream) || ferror(stream))
        return error_no_memory();
    add_member(job, ANCHOR, text, size);
    return NULL;
}

static bool starts_row(const struct cube_values *values, const struct cube_value *value)
{
    return value == values->items || value->node != value[-1].node;
}

static size_t count_rows(const struct cube_values *values)
{
    size_t rows = 0;
    vector_for_each (value, values)
        rows += starts_row(values, value);
    return rows;
}

static struct error *add_index(const struct export_job *job, size_t id,
                               const struct cube_values *values)
{
    AUTO(buffer) struct buffer index = {0};
    buffer_add(&index, INDEX_MARK, strlen(INDEX_MARK));
    buffer_add_unsigned(&index, 1, 4); /* tells the byte order */
    buffer_add_unsigned(&index, 0, 2); /* the version */
    buffer_add_unsigned(&index, SPARSE_INDEX, 1);
    buffer_add_unsigned(&index, count_rows(values), 4);
    vector_for_each (value, values)
        if (starts_row(values, value))
            buffer_add_unsigned(&index, value->node, 4);
    if (index.failed)
        return error_no_memory();
    char name[32];
    snprintf(name, sizeof name, "%zu.index", id);
    add_member(job, name, index.bytes, index.size);
    return NULL;
}

static struct error *add_data(const struct export_job *job, size_t id,
                              const struct cube_values *values, size_t width, bool is_whole)
{
    /* Both machines that we run on are little-endian, as the index says. */
    union cell {
        double real;
        uint64_t whole;
    };
    AUTO_FREE union cell *row = calloc(width, sizeof *row);
    if (!row)
        return error_no_memory();
    char name[32];
    const uint64_t size = strlen(DATA_MARK) + count_rows(values) * width * sizeof *row;
    snprintf(name, sizeof name, "%zu.data", id);
    begin_member(job, name, size);
    fputs(DATA_MARK, job->file);
    vector_for_each (value, values) {
        if (is_whole)
            row[value->location].whole += (uint64_t)fmin(value->value, 0x1p63);
        else
            row[value->location].real += value->value;
        if (value + 1 == values->items + values->count || starts_row(values, value + 1)) {
            fwrite(row, sizeof *row, width, job->file);
            memset(row, 0, width * sizeof *row);
        }
    }
    end_member(job, size);
    return NULL;
}

static uint64_t node_of(const void *value)
{
    return ((const struct cube_value *)value)->node;
}

/* From here on, values are by their nodes' ids. Every row has a cell for every thread. */
static struct error *form_rows(struct cube_model *model)
{
    double bytes = 0;
    vector_for_each (metric, &model->metrics) {
        vector_for_each (value, &metric->values)
            value->node = model->tree.nodes.items[value->node].value.id;
        TRY(vector_sort_by_key(&metric->values, node_of));
        bytes += (double)(count_rows(&metric->values) * model->strands.count * sizeof(double));
    }
    return export_check_size(model->profile, model->sheet->ranks, bytes / 1e6, MOST_MEGABYTES,
                             "MB");
}

static struct error *find_waits(struct state *state, struct profile *profile,
                                const struct thread_waits **waits)
{
    struct waiting *waiting = &state->waiting;
    AUTO_FREE char *warning = NULL;
    *waits = NULL;
    if (!state->sheet.counts_mpi)
        return NULL;
    TRY(waiting_conclude(waiting, profile));
    TRY(code_label(&profile->code));
    if (waiting->mpi_unknown) {
        TRY(text_set(&warning, "waiting in MPI is left out: %s", waiting->mpi_unknown));
        return quality_warn(&profile->quality, warning);
    }
    *waits = &waiting->by_thread;
    return waiting->mpi_is_estimate
               ? quality_warn(&profile->quality, "the hosts' clocks could not be aligned closely "
                                                 "enough, so MPI's waits are rough")
               : NULL;
}

static struct error *write_file(struct export_job *job)
{
    struct state *state = job->state;
    AUTO(cube_model) struct cube_model model = {.profile = job->profile, .sheet = &state->sheet};
    const struct thread_waits *waits;
    TRY(find_waits(state, job->profile, &waits));
    TRY(cube_model_fill(&model, waits));
    TRY(form_rows(&model));
    TRY(add_anchor(job, &model));
    for (size_t i = 0, id = 0; i < model.metrics.count; i++) {
        const struct cube_metric *metric = &model.metrics.items[i];
        /* A metric with no files is 0 everywhere. */
        if (metric->is_measured && metric->values.count) {
            TRY(add_index(job, id, &metric->values));
            TRY(add_data(job, id, &metric->values, model.strands.count, cube_is_whole_number(i)));
        }
        id += metric->is_measured;
    }
    add_zeroes(job->file, UINT64_C(2) * TAR_BLOCK);
    return NULL;
}

static struct error *add(struct export_job *job, const struct slice *slice)
{
    struct state *state = job->state;
    if (spans_admit(&job->profile->selection->ranks, slice->number))
        TRY(sheet_add(&state->sheet, job->profile, slice));
    return waiting_add(&state->waiting, job->profile, slice);
}

static bool recognises(const char *path)
{
    return export_is_ours(path, 0, ANCHOR);
}

static void deinit(void *memory)
{
    struct state *state = memory;
    sheet_deinit(&state->sheet);
    waiting_deinit(&state->waiting);
}

const struct exporter cube_exporter = {
    .name = "cube",
    .suffix = ".cubex",
    .needs_suffix = true,
    .hint = "open it with: cube %s",
    .needs = {.events = true, .calls = true, .meetings = true, .every_rank = true},
    .state_size = sizeof(struct state),
    .recognises = recognises,
    .add = add,
    .write = write_file,
    .deinit = deinit,
};
