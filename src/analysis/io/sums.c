#include "analysis/io/sums.h"

static void sizes_add(struct io_sizes *sum, struct io_sizes more)
{
    if (!more.count)
        return;
    sum->min = sum->count ? MIN(sum->min, more.min) : more.min;
    sum->max = MAX(sum->max, more.max);
    sum->count += more.count;
    sum->bytes += more.bytes;
    sum->squares += more.squares;
}

void io_sum_add(struct io_sum *sum, uint32_t rank, const struct io_piece *piece)
{
    const struct rank_io_calls *calls = piece->calls;
    const bool reads = calls->operation == IO_READ, moves = io_moves_bytes(calls->operation);
    sum->straddles |= piece->straddles;
    if (moves && calls->layer != IO_MPI)
        *(reads ? &sum->system_read : &sum->system_written) += calls->bytes;
    if (piece->owner == IO_OF_MPI_IO)
        return;
    tally_add(&sum->time, rank, &(struct cost){.seconds = seconds_of(calls->ns)});
    sum->calls[calls->operation] += calls->calls;
    sum->ns[calls->operation] += calls->ns;
    sum->failed += calls->failed;
    sum->under_way += calls->under_way;
    sum->small_calls += calls->small_calls;
    sum->max_ns = MAX(sum->max_ns, calls->max_ns);
    sum->has_mpi_io |= calls->layer == IO_MPI;
    if (moves)
        sizes_add(
            reads ? &sum->read : &sum->written,
            (struct io_sizes){subtract_or_zero(calls->calls, calls->failed + calls->under_way),
                              calls->bytes, calls->min_bytes, calls->max_bytes, calls->squares});
}

static struct io_size_cells size_cells(struct io_sizes sizes, bool known)
{
    known &= sizes.count > 0;
    const double count = known ? (double)sizes.count : NAN, mean = (double)sizes.bytes / count;
    /* Rounding must not give equal sizes a spread, nor others more than their range allows. */
    const double deviation = fmin(sqrt(fmax(sizes.squares / count - mean * mean, 0)),
                                  (double)subtract_or_zero(sizes.max, sizes.min) / 2);
    return (struct io_size_cells){exact_if(known, sizes.min), exact_if(known, sizes.max), mean,
                                  known ? deviation : NAN};
}

struct io_cells io_cells(const struct io_sum *sum, const struct whole *whole)
{
    const bool known = !sum->straddles;
    struct io_sizes both = sum->read;
    sizes_add(&both, sum->written);
    struct io_cells cells = {
        .time = known ? tally_cells(sum->time, whole)
                      : (struct tally_cells){NAN, NAN, NAN, NAN, NAN, NAN, NAN},
        .transfers = exact_if(known, sum->calls[IO_READ] + sum->calls[IO_WRITE]),
        .bytes_read = exact_if(known, sum->read.bytes),
        .bytes_written = exact_if(known, sum->written.bytes),
        .system_read = exact_if(known, sum->system_read),
        .system_written = exact_if(known, sum->system_written),
        .failed = exact_if(known, sum->failed),
        .under_way = exact_if(known, sum->under_way),
        .small_calls = exact_if(known, sum->small_calls),
        .max_call_s = known ? seconds_of(sum->max_ns) : NAN,
        .ranks = known ? (double)sum->time.ranks : NAN,
        .mpi_io = sum->has_mpi_io,
        .sizes = size_cells(both, known),
        .read = size_cells(sum->read, known),
        .written = size_cells(sum->written, known),
    };
    for (int operation = 0; operation < IO_OPERATION_COUNT; operation++) {
        cells.calls[operation] = exact_if(known, sum->calls[operation]);
        cells.seconds[operation] = known ? seconds_of(sum->ns[operation]) : NAN;
    }
    return cells;
}

const char *io_short_path(const struct profile *profile, const char *path)
{
    const char *folder = profile->launch->first.info.directory;
    const size_t length = strlen(folder);
    return length && text_starts_with(path, folder) && path[length] == '/' ? path + length + 1
                                                                           : path;
}
