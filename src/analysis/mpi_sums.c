#include "analysis/mpi_sums.h"

#include "base/scope.h"

#define NOTABLE_SHARE 0.1

void call_sums_deinit(void *memory)
{
    struct call_sums *sums = memory;
    call_sum_map_deinit(&sums->rows);
    wholes_by_host_deinit(&sums->hosts);
    split_sites_deinit(&sums->split);
}

static struct split_key split_key_of(const struct call_sum_key *key)
{
    return (struct split_key){key->call.function, key->call.site, key->host};
}

struct error *mpi_host_of(const struct analysis *analysis, const struct slice *slice,
                          const char **host)
{
    *host = NULL;
    if (!analysis->question.by_node)
        return NULL;
    return text_pool_intern(&analysis->question.profile->code.texts, slice->rank.info.host, host);
}

const char *mpi_explain_empty(const struct analysis *analysis, const char *otherwise)
{
    const struct profile *profile = analysis->question.profile;
    const struct quality *quality = &profile->quality;
    if (analysis->whole.probed && profile->selection->region)
        return "Sizes and peers are not kept by region; leave out --region, or use --mpi-sites.";
    if (analysis->whole.probed)
        return profile->selection->timed ? "Counts cannot be limited to a time; leave out --time."
                                         : otherwise;
    if (quality->mpi.missed || quality->mpi.reasons.count)
        return "MPI calls were not counted.";
    if (quality->unfinished.count)
        return "No MPI call had been saved by the last checkpoint.";
    return "No MPI call was counted or sampled: the program seems not to use MPI.";
}

static void sum_add(struct call_sum *sum, uint32_t rank, const struct call_piece *piece)
{
    const struct rank_calls *counted = piece->counted;
    tally_add(&sum->time, rank, &piece->cost);
    sum->time.variance += piece->variance;
    sum->split |= piece->split;
    sum->sampled |= !counted;
    if (!counted)
        return;
    sum->min_ns = sum->calls ? MIN(sum->min_ns, counted->min_ns) : counted->min_ns;
    sum->max_ns = MAX(sum->max_ns, counted->max_ns);
    sum->calls += counted->calls;
    sum->ns += counted->ns;
    sum->bytes_sent += counted->bytes_sent;
    sum->bytes_received += counted->bytes_received;
}

struct error *call_sums_add(struct analysis *analysis, const struct slice *slice, bool sites)
{
    struct call_sums *sums = analysis->state;
    const char *name;
    struct wholes_by_host_entry *host;
    TRY(mpi_host_of(analysis, slice, &name));
    TRY(wholes_by_host_insert(&sums->hosts, name, &host));
    host->value.ranks++;
    host->value.thread_s += slice->thread_s;

    AUTO(call_pieces) struct call_pieces pieces = {0};
    TRY(call_pieces_find(&pieces, slice, &analysis->question.profile->code, sites,
                         analysis->question.depth));
    vector_for_each (piece, &pieces) {
        struct call_sum_key key = {piece->key, (uint32_t)(host - sums->hosts.items)};
        struct call_sum_map_entry *row;
        TRY(call_sum_map_insert(&sums->rows, key, &row));
        sum_add(&row->value, slice->number, piece);
        sum_add(&sums->all, slice->number, piece);
        struct split_sites_entry *split;
        if (piece->split)
            TRY(split_sites_insert(&sums->split, split_key_of(&key), &split));
    }
    return NULL;
}

struct call_cells call_cells(const struct analysis *analysis,
                             const struct call_sum_map_entry *entry)
{
    const struct call_sums *sums = analysis->state;
    const struct wholes_by_host_entry *host = &sums->hosts.items[entry->key.host];
    const struct call_sum *sum = &entry->value;
    bool known = sum->calls && !split_sites_find(&sums->split, split_key_of(&entry->key));
    return (struct call_cells){
        .time = tally_cells(sum->time, &host->value),
        .calls = exact_if(known, sum->calls),
        .bytes_sent = exact_if(known, sum->bytes_sent),
        .bytes_received = exact_if(known, sum->bytes_received),
        .per_call_s = known ? seconds_of(sum->ns) / (double)sum->calls : NAN,
        .min_call_s = known ? seconds_of(sum->min_ns) : NAN,
        .max_call_s = known ? seconds_of(sum->max_ns) : NAN,
        .sampled = sum->sampled,
        .host = host->key,
        .function =
            code_function(&analysis->question.profile->code, entry->key.call.function)->name,
    };
}

struct error *call_sums_describe(const struct analysis *analysis, struct table *table)
{
    const struct call_sums *sums = analysis->state;
    const struct call_sum *all = &sums->all;
    const struct profile *profile = analysis->question.profile;
    struct tally_cells time = tally_cells(all->time, &analysis->whole);
    table->columns += !analysis->question.by_node;
    table->if_empty = profile->selection->timed && analysis->whole.probed
                          ? "No sample of that time is in an MPI call."
                      : profile->selection->region && analysis->whole.probed
                          ? "No MPI call is in that region."
                          : mpi_explain_empty(analysis, "The selected threads made no MPI call.");
    if (all->sampled && !all->calls && !all->split)
        table->caption = "MPI time, sampled from the stacks: seconds per rank";

    TRY(table_print(table, &table->note, "In all, %.1f%% of the time is in MPI.",
                    100 * time.share));
    double waiting = analysis->whole.mpi_runqueue_s;
    if (waiting > NOTABLE_SHARE * time.seconds)
        TRY(table_print(table, &table->note, "%s About %.0f%% of that waits for a CPU.",
                        table->note, 100 * waiting / time.seconds));
    if (all->split)
        TRY(table_print(table, &table->note,
                        "%s Samples split a site's time by caller, but not its calls or bytes.",
                        table->note));
    else if (all->sampled && all->calls)
        TRY(table_print(table, &table->note, "%s Time in calls that were not counted is sampled.",
                        table->note));
    return NULL;
}
