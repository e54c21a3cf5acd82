/* Who sends how much to whom, and how much of it leaves the node? */
#include "analysis/mpi_sums.h"
#include "base/scope.h"

#define MOST_PAIRS (8 * MIB)
#define GRID_SIDE 8 /* fits 80 columns */

enum distance {
    WITHIN_NODE,
    BETWEEN_NODES,
    DISTANCE_UNKNOWN,
    DISTANCE_COUNT
};

struct flows {
    uint64_t messages[FLOW_COUNT], bytes[FLOW_COUNT];
};

/* With --by-node the ranks are 0. */
struct ends {
    const char *from_host, *to_host; /* the second can be NULL */
    int32_t from, to;                /* the second can be PEER_OTHER */
};

DEFINE_MAP(pairs, struct ends, struct flows);

struct state {
    struct pairs pairs;
    size_t dropped;
    struct flows totals[DISTANCE_COUNT];
};

struct row {
    double from, to, same_node, share;
    const char *from_host, *to_host, *where;
    struct exact messages[FLOW_COUNT], bytes[FLOW_COUNT];
    double mean_bytes;
};

/* clang-format off */
#define FLOW_COLUMNS                                                                               \
    {"share", "share", CELL(SHARE, share)},                                                        \
    {NULL, "", CELL(BAR, share), .spare = 3},                                                      \
    {"bytes", "bytes", CELL(EXACT_BYTES, bytes[FLOW_SENT])},                                       \
    {"messages", "messages", CELL(EXACT_COUNT, messages[FLOW_SENT])},                              \
    {NULL, "mean size", CELL(BYTES, mean_bytes), .spare = 2},                                      \
    {"puts", "puts", CELL(EXACT_COUNT, messages[FLOW_PUT]), .spare = 1, .hide_zeroes = true},      \
    {"put_bytes", "put", CELL(EXACT_BYTES, bytes[FLOW_PUT]), .hide_zeroes = true},                 \
    {"gets", "gets", CELL(EXACT_COUNT, messages[FLOW_GOT]), .spare = 1, .hide_zeroes = true},      \
    {"get_bytes", "got", CELL(EXACT_BYTES, bytes[FLOW_GOT]), .hide_zeroes = true},                 \
    {"same_node", NULL, CELL(FLAG, same_node)},                                                    \
    {NULL, "where", CELL(TEXT, where)}
/* clang-format on */

static const struct column rank_columns[] = {
    {"from", "from", CELL(ID, from)},
    {"to", "to", CELL(ID, to), .show_unknown = true},
    FLOW_COLUMNS,
    {"from_host", NULL, CELL(TEXT, from_host)},
    {"to_host", NULL, CELL(TEXT, to_host)},
    {0},
};

static const struct column node_columns[] = {
    {"from", "from", CELL(TEXT, from_host)},
    {"to", "to", CELL(TEXT, to_host)},
    FLOW_COLUMNS,
    {0},
};

static const struct column total_columns[] = {
    FLOW_COLUMNS,
    {0},
};

static void deinit(void *memory)
{
    struct state *state = memory;
    pairs_deinit(&state->pairs);
}

static enum distance distance_of(const struct ends *ends)
{
    return !ends->to_host                     ? DISTANCE_UNKNOWN
           : ends->to_host == ends->from_host ? WITHIN_NODE
                                              : BETWEEN_NODES;
}

static uint64_t volume_of(const struct flows *flows)
{
    return flows->bytes[FLOW_SENT] + flows->bytes[FLOW_PUT] + flows->bytes[FLOW_GOT];
}

static void flows_add(struct flows *flows, const struct rank_traffic *peer)
{
    flows->messages[peer->kind] += peer->messages;
    flows->bytes[peer->kind] += peer->bytes;
}

static int compare_pairs(const void *left, const void *right)
{
    const struct pairs_entry *a = left, *b = right;
    int order = COMPARE(volume_of(&b->value), volume_of(&a->value));
    if (!order)
        order = COMPARE(a->key.from, b->key.from);
    if (!order)
        order = COMPARE((uint32_t)a->key.to, (uint32_t)b->key.to);
    if (!order)
        order = strverscmp(a->key.from_host, b->key.from_host);
    return order ? order
                 : strverscmp(a->key.to_host ? a->key.to_host : "",
                              b->key.to_host ? b->key.to_host : "");
}

/* Puts the heaviest first, and forgets all but `most` of them. */
static struct error *keep_heaviest(struct state *state, size_t most)
{
    AUTO(pairs) struct pairs all = state->pairs;
    state->pairs = (struct pairs){0};
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_pairs);
    for (size_t i = 0; i < MIN(all.count, most); i++) {
        struct pairs_entry *pair;
        TRY(pairs_insert(&state->pairs, all.items[i].key, &pair));
        pair->value = all.items[i].value;
    }
    state->dropped += all.count - state->pairs.count;
    return NULL;
}

static struct error *add_peer(struct analysis *analysis, const struct slice *slice,
                              struct ends ends, const struct rank_traffic *peer)
{
    struct state *state = analysis->state;
    const struct host_list *hosts = &analysis->question.profile->rank_hosts;
    ends.to = peer->key < 0 ? PEER_OTHER : peer->key;
    /* Files go by the launcher's numbers, which tell nothing of a world that has others. */
    if (ends.to == ends.from)
        ends.to_host = ends.from_host;
    else if ((uint32_t)ends.from == slice->number && (size_t)ends.to < hosts->count)
        ends.to_host = hosts->items[ends.to];
    if (analysis->question.by_node)
        ends.from = ends.to = 0;
    struct pairs_entry *pair;
    TRY(pairs_insert(&state->pairs, ends, &pair));
    flows_add(&pair->value, peer);
    flows_add(&state->totals[distance_of(&ends)], peer);
    return NULL;
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    struct state *state = analysis->state;
    const struct question *question = &analysis->question;
    const struct rank_mpi *mpi = &slice->rank.mpi;
    struct ends ends = {.from = (int32_t)(mpi->world_size ? mpi->world_rank : slice->number)};
    if (!slice->counted || slice->region)
        return NULL;
    TRY(text_pool_intern(&question->profile->code.texts, slice->rank.info.host, &ends.from_host));
    vector_for_each (thread, &slice->threads)
        vector_for_each (peer, &thread->recorded->mpi.peers)
            if (peer->kind < FLOW_COUNT && peer->messages)
                TRY(add_peer(analysis, slice, ends, peer));
    /* A rank's pairs are complete once it is read, and a node's are not. */
    size_t most = MAX(question->most_rows, (size_t)GRID_SIDE * GRID_SIDE);
    if (question->most_rows && !question->by_node && state->pairs.count / 2 > most)
        TRY(keep_heaviest(state, most));
    if (state->pairs.count > MOST_PAIRS)
        return error_new("the matrix has over %u pairs; --per-rank writes it a rank at a time, and "
                         "--top N without --sort keeps the heaviest",
                         (unsigned)MOST_PAIRS);
    return NULL;
}

static struct row row_of(const struct state *state, const struct flows *flows,
                         enum distance distance)
{
    static const char *const names[DISTANCE_COUNT] = {"within a node", "between nodes",
                                                      "node not known"};
    double all = 0, messages = (double)flows->messages[FLOW_SENT];
    for (int i = 0; i < DISTANCE_COUNT; i++)
        all += (double)volume_of(&state->totals[i]);
    struct row row = {.share = all > 0 ? (double)volume_of(flows) / all : NAN,
                      .mean_bytes = messages > 0 ? (double)flows->bytes[FLOW_SENT] / messages : NAN,
                      .same_node =
                          distance == DISTANCE_UNKNOWN ? NAN : (double)(distance == WITHIN_NODE),
                      .where = names[distance]};
    for (int flow = 0; flow < FLOW_COUNT; flow++) {
        row.messages[flow] = exact_if(true, flows->messages[flow]);
        row.bytes[flow] = exact_if(true, flows->bytes[flow]);
    }
    return row;
}

static struct error *tabulate_totals(const struct state *state, struct table *table)
{
    table->columns = total_columns;
    table->caption = "Point-to-point and one-sided traffic; collectives are not in it";
    for (enum distance distance = 0; distance < DISTANCE_COUNT; distance++) {
        const struct flows *flows = &state->totals[distance];
        struct row row = row_of(state, flows, distance);
        if (distance != DISTANCE_UNKNOWN || flows->messages[FLOW_SENT] ||
            flows->messages[FLOW_PUT] || flows->messages[FLOW_GOT])
            TRY(table_add(table, &row, sizeof row, 0));
    }
    return NULL;
}

/* Only for a few ranks, and for enough pairs that their list is not as clear. */
static struct error *tabulate_grid(const struct state *state, struct table *table)
{
    double cells[GRID_SIDE][1 + GRID_SIDE]; /* the sender, then its bytes by receiver */
    bool sends[GRID_SIDE] = {0};
    int side = 0;
    for (int from = 0; from < GRID_SIDE; from++)
        for (int at = 0; at <= GRID_SIDE; at++)
            cells[from][at] = at ? NAN : (double)from;
    vector_for_each (pair, &state->pairs) {
        int from = pair->key.from, to = pair->key.to;
        if (MIN(from, to) < 0 || MAX(from, to) >= GRID_SIDE)
            return NULL;
        side = MAX(side, MAX(from, to) + 1);
        cells[from][1 + to] = (double)volume_of(&pair->value);
        sends[from] = true;
    }
    if (state->dropped || state->pairs.count <= (size_t)side)
        return NULL;
    TRY(columns_push(&table->own_columns, (struct column){.heading = "from", .type = COLUMN_ID}));
    for (int to = 0; to < side; to++) {
        struct column column = {.type = COLUMN_BYTES,
                                .offset = (size_t)(1 + to) * sizeof(double),
                                .show_unknown = true};
        TRY(table_print(table, &column.heading, "to %d", to));
        TRY(columns_push(&table->own_columns, column));
        if (sends[to])
            TRY(table_add(table, cells[to], sizeof cells[to], 0));
    }
    TRY(columns_push(&table->own_columns, (struct column){0}));
    table->columns = table->own_columns.items;
    return NULL;
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct state *state = analysis->state;
    bool by_node = analysis->question.by_node;
    table->columns = by_node ? node_columns : rank_columns;
    table->if_empty = mpi_explain_empty(
        analysis, "The selected threads sent no point-to-point or one-sided message.");
    TRY(keep_heaviest(state, SIZE_MAX));
    table->rows_cut = state->dropped;
    vector_for_each (pair, &state->pairs) {
        struct row row = row_of(state, &pair->value, distance_of(&pair->key));
        row.from = pair->key.from;
        row.to = pair->key.to == PEER_OTHER ? NAN : (double)pair->key.to;
        row.from_host = pair->key.from_host;
        row.to_host = pair->key.to_host;
        if (pair->key.to == PEER_OTHER)
            row.where = "to other peers";
        TRY(table_add(table, &row, sizeof row, 0));
    }
    if (!(table->sections = calloc(2, sizeof *table->sections)))
        return error_no_memory();
    table->section_count = 2;
    table->totals = true;
    if (analysis->whole.probed && !analysis->question.profile->selection->timed &&
        !analysis->question.profile->selection->region)
        TRY(tabulate_totals(state, &table->sections[0]));
    return by_node ? NULL : tabulate_grid(state, &table->sections[1]);
}

const struct view mpi_matrix_view = {
    .columns = rank_columns,
    .caption = "Pairs, with their share of all those bytes",
    .ranked = true,
    .calls = true,
    .hosts = true,
    .state_size = sizeof(struct state),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
