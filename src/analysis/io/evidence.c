#include "analysis/io/evidence.h"

#include "analysis/io/families.h"
#include "base/scope.h"

/* A file that nearly all ranks read is read by one of these. */
#define FIRST_RANKS 2

DEFINE_MAP(line_set, struct place, bool);

/* A rank's use of a file. */
struct use {
    bool writes;
    uint64_t bytes_read, offsets, ns;
    const struct rank_io_calls *longest_read;
};

DEFINE_VECTOR(uses, struct use);

struct gathering {
    struct io_evidence *evidence;
    struct code *code;
    const struct slice *slice;
    struct io_writer writer;
    struct line_set writing_lines;
    struct uses uses; /* by file */
};

static void gathering_deinit(struct gathering *gathering)
{
    line_set_deinit(&gathering->writing_lines);
    uses_deinit(&gathering->uses);
}

void io_evidence_deinit(struct io_evidence *evidence)
{
    requesters_deinit(&evidence->callers);
    spans_deinit(&evidence->ranks);
    vector_for_each (line, &evidence->small)
        spans_deinit(&line->value.ranks);
    small_writes_by_line_deinit(&evidence->small);
    common_files_deinit(&evidence->read);
}

static struct error *consider(struct gathering *gathering, struct io_example *example,
                              const struct rank_io_calls *calls, uint32_t caller, uint64_t ns)
{
    if (example->path && seconds_of(ns) <= example->seconds)
        return NULL;
    *example = (struct io_example){caller, seconds_of(ns), NULL, calls->layer == IO_MPI};
    return text_pool_intern(&gathering->code->texts,
                            io_file_name(&gathering->slice->rank.io, calls->file), &example->path);
}

static struct error *add_small(struct gathering *gathering, const struct rank_io_calls *calls,
                               uint32_t caller)
{
    struct small_writes_by_line_entry *entry;
    TRY(small_writes_by_line_insert(&gathering->evidence->small,
                                    requester_key(gathering->code, caller), &entry));
    struct small_writes *line = &entry->value;
    line->calls += calls->small_calls;
    line->seconds += seconds_of(calls->small_ns);
    line->all_calls += calls->calls;
    line->all_bytes += calls->bytes;
    TRY(spans_add(&line->ranks, gathering->slice->number));
    return consider(gathering, &line->example, calls, caller, calls->small_ns);
}

static struct error *add_output(struct gathering *gathering, const struct io_piece *piece,
                                uint32_t caller)
{
    const struct rank_io_calls *calls = piece->calls;
    struct io_writer *writer = &gathering->writer;
    struct line_set_entry *line;
    writer->bytes += calls->operation == IO_WRITE ? calls->bytes : 0;
    /* Another thread's output need not hold the rank up. */
    if (gathering->slice->threads.items[piece->thread].role != ROLE_MAIN)
        return NULL;
    writer->output_s += seconds_of(calls->ns);
    if (calls->operation != IO_WRITE)
        return NULL;
    TRY(line_set_insert(&gathering->writing_lines, requester_key(gathering->code, caller), &line));
    return consider(gathering, &writer->example, calls, caller, calls->ns);
}

static void use_add(struct use *use, const struct rank_io_calls *calls)
{
    use->ns += calls->ns;
    use->offsets += calls->offsets;
    if (calls->operation != IO_READ)
        return;
    use->bytes_read += calls->bytes;
    if (!use->longest_read || calls->ns > use->longest_read->ns)
        use->longest_read = calls;
}

static struct error *add_input(struct gathering *gathering, const struct rank_io_file *file,
                               const struct use *use)
{
    struct io_evidence *evidence = gathering->evidence;
    struct common_files_entry *entry = common_files_find(&evidence->read, path_key(file->path));
    if (!entry && evidence->rank_count >= FIRST_RANKS)
        return NULL;
    TRY(common_files_insert(&evidence->read, path_key(file->path), &entry));
    struct common_file *common = &entry->value;
    /* A rank can go over its own part again and again, and so read as much as the file holds. */
    if (common->readers && use->offsets != common->offsets)
        return NULL;
    common->readers++;
    common->offsets = use->offsets;
    common->seconds += seconds_of(use->ns);
    common->bytes += MIN(use->bytes_read, file->size);
    common->size = MAX(common->size, file->size);
    uint32_t caller;
    TRY(requester_find(&evidence->callers, gathering->code,
                       gathering->slice->paths.items[use->longest_read->node], &caller));
    return consider(gathering, &common->example, use->longest_read, caller, use->longest_read->ns);
}

static struct error *add_piece(struct gathering *gathering, const struct io_piece *piece)
{
    const struct rank_io_calls *calls = piece->calls;
    uint32_t caller;
    TRY(requester_find(&gathering->evidence->callers, gathering->code,
                       gathering->slice->paths.items[calls->node], &caller));
    if (calls->operation == IO_WRITE && calls->small_calls)
        TRY(add_small(gathering, calls, caller));
    struct use *use = &gathering->uses.items[calls->file];
    if (use->writes)
        return calls->operation == IO_READ ? NULL : add_output(gathering, piece, caller);
    /* MPI-IO may well read once what all ranks ask for. */
    if (calls->layer != IO_MPI)
        use_add(use, calls);
    return NULL;
}

/* A line can also call a library that mainly computes, and prints a little. */
static bool prepares_output(const struct code *code, uint32_t path, uint32_t caller)
{
    static const char *const marks[] = {"printf",
                                        "fwrite",
                                        "fputs",
                                        "putc",
                                        "operator<<",
                                        "ostream",
                                        "_gfortran_st_write",
                                        "_gfortran_transfer_",
                                        "for_write",
                                        "_FortranAio",
                                        "f90io_",
                                        "H5Dwrite",
                                        "nc_put_",
                                        "deflate"};
    for (; path != caller && path != PATH_ROOT; path = code_caller(code, path))
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            if (strstr(code_path_function(code, path)->name, marks[i]))
                return true;
    return false;
}

/* Most of the time of text output goes into making the text, in the library that a line calls. */
static struct error *add_formatting(struct gathering *gathering)
{
    const struct slice *slice = gathering->slice;
    vector_for_each (cost, &slice->costs) {
        const uint32_t path = slice->paths.items[cost->node];
        uint32_t caller;
        if (cost->part != PART_COMPUTE || cost->node == RANK_ROOT_NODE ||
            slice->threads.items[cost->thread].role != ROLE_MAIN)
            continue;
        TRY(requester_find(&gathering->evidence->callers, gathering->code, path, &caller));
        if (line_set_find(&gathering->writing_lines, requester_key(gathering->code, caller)) &&
            prepares_output(gathering->code, path, caller))
            gathering->writer.output_s += cost->seconds;
    }
    return NULL;
}

static struct error *add_writer(struct gathering *gathering)
{
    struct io_evidence *evidence = gathering->evidence;
    struct io_writer *writer = &gathering->writer;
    vector_for_each (thread, &gathering->slice->threads) {
        if (thread->role != ROLE_MAIN)
            continue;
        /* A rank that writes nothing is waiting in MPI-IO too. */
        writer->busy_s =
            thread->thread_s - thread->parts[PART_MPI] - (writer->bytes ? 0 : thread->mpi_io_s);
    }
    evidence->all.bytes += writer->bytes;
    evidence->all.busy_s += writer->busy_s;
    evidence->all.threads += writer->threads;
    if (writer->bytes <= evidence->writer.bytes)
        return NULL;
    TRY(add_formatting(gathering));
    evidence->writer = *writer;
    return NULL;
}

struct error *io_evidence_add(struct io_evidence *evidence, struct profile *profile,
                              const struct slice *slice)
{
    AUTO(gathering)
    struct gathering gathering = {
        .evidence = evidence,
        .code = &profile->code,
        .slice = slice,
        .writer = {.rank = slice->number, .threads = slice->thread_count}};
    AUTO(io_pieces) struct io_pieces pieces = {0};
    TRY(io_pieces_find(&pieces, slice, &profile->code, profile->selection));
    TRY(uses_resize(&gathering.uses, IO_FILE_FIRST_NAMED + slice->rank.io.files.count));
    vector_for_each (piece, &pieces)
        gathering.uses.items[piece->calls->file].writes |= piece->calls->operation == IO_WRITE;
    vector_for_each (piece, &pieces)
        if (piece->owner == IO_OF_PROGRAM &&
            !role_is_helper(slice->threads.items[piece->thread].role))
            TRY(add_piece(&gathering, piece));
    for (size_t i = 0; i < slice->rank.io.files.count; i++) {
        const struct use *use = &gathering.uses.items[IO_FILE_FIRST_NAMED + i];
        if (use->longest_read)
            TRY(add_input(&gathering, &slice->rank.io.files.items[i], use));
    }
    TRY(add_writer(&gathering));
    evidence->rank_count++;
    return spans_add(&evidence->ranks, slice->number);
}
