#include "analysis/usage.h"

#include <math.h>

void usage_set_parts(struct usage *usage, const double parts[PART_COUNT], const struct slice *slice)
{
    memcpy(usage->parts, parts, sizeof usage->parts);
    if (!slice->sampled && !slice->openmp_timed)
        usage->parts[PART_OPENMP] = NAN;
    if (!slice->sampled && !slice->counted)
        usage->parts[PART_MPI] = NAN;
    if (!slice->io_timed)
        usage->parts[PART_IO] = NAN;
}

struct error *usage_of_rank(struct analysis *analysis, const struct slice *slice,
                            struct usage *usage)
{
    *usage = (struct usage){.rank = slice->number,
                            .threads = slice->thread_count,
                            .wall_s = slice->wall_s,
                            .thread_s = slice->thread_s,
                            .mpi_runqueue_s = slice->mpi_runqueue_s,
                            .openmp = slice->openmp,
                            .max_rss_bytes = slice->max_rss_bytes};
    usage_set_parts(usage, slice->parts, slice);
    return text_pool_intern(&analysis->question.profile->code.texts, slice->rank.info.host,
                            &usage->host);
}

void usage_finish(struct usage *usage, const struct whole *whole)
{
    bool told_apart = usage->thread_s > 0 && !isnan(usage->parts[PART_OPENMP]);
    usage->mpi_share = usage->thread_s > 0 ? usage->parts[PART_MPI] / usage->thread_s : NAN;
    usage->compute_share = told_apart ? usage->parts[PART_COMPUTE] / usage->thread_s : NAN;
    usage->share = whole->thread_s > 0 ? usage->thread_s / whole->thread_s : NAN;
    usage->share_error = 0; /* thread time comes from the ledger, not from samples */
}

struct error *usage_add_row(const struct analysis *analysis, struct table *table,
                            const struct usage *row, size_t size)
{
    TRY(table_add(table, row, size, 0));
    return figures_add_exact(table, &analysis->question.profile->measures, &row->readings);
}
