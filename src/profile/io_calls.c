#include "profile/io_calls.h"

#include "base/scope.h"

const char *io_file_name(const struct rank_io *io, uint32_t file)
{
    static const char *const names[IO_FILE_FIRST_NAMED] = {
        [IO_FILE_OTHER] = "[other files]",   [IO_FILE_MPI] = "[MPI library]",
        [IO_FILE_NOT_FOUND] = "[not found]", [IO_FILE_STDIN] = "[stdin]",
        [IO_FILE_STDOUT] = "[stdout]",       [IO_FILE_STDERR] = "[stderr]",
    };
    if (file >= IO_FILE_FIRST_NAMED)
        return io->files.items[file - IO_FILE_FIRST_NAMED].path;
    return names[file] ? names[file] : "[unknown file]";
}

bool io_path_is_mpi_io(const struct code *code, uint32_t path)
{
    const uint32_t call = code_call_of(code, path);
    return call && text_starts_with(code_function(code, call)->name, "MPI_File_");
}

/* The libraries that MPI brings along, such as libnuma, look at the machine as they are loaded. */
static bool surveys_machine(const struct slice *slice, const struct code *code,
                            const struct rank_io_calls *calls)
{
    const char *name = io_file_name(&slice->rank.io, calls->file);
    if (!(code->shared_mpi || slice->rank.mpi.probe == RANK_PROBE_COUNTED) ||
        !(text_starts_with(name, "/proc/") || text_starts_with(name, "/sys/") ||
          calls->file == IO_FILE_NOT_FOUND))
        return false;
    uint32_t path = slice->paths.items[calls->node];
    if (code_traits(code, path)->user_path != PATH_ROOT)
        return false;
    for (; path != PATH_ROOT; path = code_caller(code, path)) {
        const struct module *module = code_module(code, code_place(code, path)->function);
        if (module && text_starts_with(basename(module->symbols->path), "ld-"))
            return true;
    }
    return false;
}

/* A callback of the user's is not, although MPI has called it. */
static bool is_inside_mpi(const struct slice *slice, const struct code *code,
                          const struct io_piece *piece)
{
    const struct path_traits *traits = code_traits(code, slice->paths.items[piece->calls->node]);
    return code_path_function(code, traits->folded)->call || traits->start == ORIGIN_SUPPORT ||
           slice->threads.items[piece->thread].role == ROLE_MPI_HELPER ||
           surveys_machine(slice, code, piece->calls);
}

/* Where the MPI probe is off or passed by, the system calls are all there is to see of MPI-IO. */
static bool stands_for_mpi_io(const struct slice *slice, const struct code *code,
                              const struct rank_io_calls *calls)
{
    return calls->layer == IO_MPI ||
           (calls->layer == IO_SYSTEM &&
            (calls->file >= IO_FILE_FIRST_NAMED || calls->file == IO_FILE_OTHER) &&
            io_path_is_mpi_io(code, slice->paths.items[calls->node]));
}

static enum io_owner owner_of(const struct slice *slice, const struct code *code,
                              const struct io_piece *piece, bool is_mpi_io_file)
{
    const struct rank_io_calls *calls = piece->calls;
    if (calls->file == IO_FILE_MPI)
        return IO_OF_MPI;
    if (calls->layer == IO_BENEATH)
        return is_mpi_io_file ? IO_OF_MPI_IO : IO_OF_MPI;
    if (stands_for_mpi_io(slice, code, calls) || !is_inside_mpi(slice, code, piece))
        return IO_OF_PROGRAM;
    /* A call that does not block can be carried out in any later one. */
    return is_mpi_io_file && slice->rank.mpi.probe != RANK_PROBE_COUNTED &&
                   calls->file >= IO_FILE_FIRST_NAMED
               ? IO_OF_PROGRAM
               : IO_OF_MPI;
}

/* A tee or a script only passes the program's text on, and waits for it all the time. */
static bool is_relayed(const struct slice *slice, const struct io_piece *piece)
{
    return piece->calls->file >= IO_FILE_STDIN && piece->calls->file <= IO_FILE_STDERR &&
           slice->threads.items[piece->thread].role == ROLE_HELPER_PROCESS;
}

static bool is_within(const struct slice *slice, const struct selection *selection,
                      struct io_piece *piece)
{
    if (!selection->timed)
        return true;
    const double first = slice->offset_s + (double)piece->calls->first_ms / 1e3;
    const double last = slice->offset_s + (double)piece->calls->last_ms / 1e3;
    piece->straddles = first < selection->window.from || last > selection->window.to;
    return last > selection->window.from && first < selection->window.to;
}

struct error *io_pieces_find(struct io_pieces *pieces, const struct slice *slice,
                             const struct code *code, const struct selection *selection)
{
    const struct rank *rank = &slice->rank;
    if (!rank_io_is_known(&rank->io))
        return NULL;
    AUTO(u32_vector) struct u32_vector selected = {0}; /* by record: the slice's thread, plus 1 */
    AUTO(u32_vector) struct u32_vector is_mpi_io_file = {0};
    TRY(u32_vector_resize(&selected, rank->threads.count));
    TRY(u32_vector_resize(&is_mpi_io_file, IO_FILE_FIRST_NAMED + rank->io.files.count));
    for (uint32_t i = 0; i < slice->threads.count; i++)
        selected.items[slice->threads.items[i].recorded - rank->threads.items] = i + 1;
    vector_for_each (calls, &rank->io.calls)
        is_mpi_io_file.items[calls->file] |= stands_for_mpi_io(slice, code, calls);
    vector_for_each (calls, &rank->io.calls) {
        struct io_piece piece = {.calls = calls, .thread = selected.items[calls->thread] - 1};
        if (!selected.items[calls->thread] || !slice_selects_node(slice, calls->node) ||
            is_relayed(slice, &piece) || !is_within(slice, selection, &piece))
            continue;
        piece.owner = owner_of(slice, code, &piece, is_mpi_io_file.items[calls->file]);
        TRY(io_pieces_push(pieces, piece));
    }
    return NULL;
}
