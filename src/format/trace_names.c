#include "format/trace_names.h"

#include "base/map.h"
#include "base/scope.h"
#include "format/openmp_chunk.h"

static void encode_tree(const struct rank *names, const struct names_written *written,
                        struct buffer *out)
{
    const size_t first_frame = MAX(written->frames, 1), first_node = MAX(written->nodes, 1);
    uint64_t address = 0, frame = 0;
    buffer_add_varint(out, subtract_or_zero(names->frames.count, first_frame));
    for (size_t i = first_frame; i < names->frames.count; i++) {
        buffer_add_varint(out, names->frames.items[i].module);
        put_step(out, &address, names->frames.items[i].address);
    }
    buffer_add_varint(out, subtract_or_zero(names->nodes.count, first_node));
    for (size_t i = first_node; i < names->nodes.count; i++) {
        buffer_add_varint(out, i - 1 - names->nodes.items[i].parent);
        put_step(out, &frame, names->nodes.items[i].frame);
    }
}

void trace_names_encode(const struct rank *names, struct names_written *written, struct buffer *out)
{
    const struct rank_constructs *constructs = &names->openmp.constructs;
    const struct names_written now = {
        names->modules.count, names->frames.count, names->nodes.count, names->mpi.sites.count,
        hash_bytes(constructs->items, constructs->count * sizeof *constructs->items)};
    if (!memcmp(&now, written, sizeof now))
        return;
    buffer_add_varint(out, now.modules - written->modules);
    for (size_t i = written->modules; i < now.modules; i++) {
        buffer_add_string(out, names->modules.items[i].path);
        buffer_add_string(out, names->modules.items[i].id);
    }
    encode_tree(names, written, out);
    buffer_add_varint(out, now.sites - written->sites);
    for (size_t i = written->sites; i < now.sites; i++) {
        buffer_add_string(out, names->mpi.sites.items[i].function);
        buffer_add_varint(out, names->mpi.sites.items[i].kind);
        buffer_add_varint(out, names->mpi.sites.items[i].frame);
    }
    const bool has_changed = now.constructs_hash != written->constructs_hash;
    encode_constructs(has_changed ? constructs : &(struct rank_constructs){0}, out);
    *written = now;
}

static struct error *decode_modules(struct cursor *in, struct rank_modules *modules)
{
    for (size_t left = get_count(in, 2); left; left--) {
        const char *path = cursor_string(in), *id = cursor_string(in);
        /* The id becomes a file name. */
        if (id[strspn(id, "0123456789abcdef-")])
            cursor_fail(in);
        if (in->failed)
            break;
        TRY(rank_modules_resize(modules, modules->count + 1));
        TRY(text_set(&modules->items[modules->count - 1].path, "%s", path));
        TRY(text_set(&modules->items[modules->count - 1].id, "%s", id));
    }
    return NULL;
}

static struct error *decode_tree(struct cursor *in, struct rank *names, struct u32_vector *depths)
{
    uint64_t address = 0, frame = 0;
    for (size_t left = get_count(in, 2); left; left--) {
        const uint32_t module = get_index(in, names->modules.count);
        get_step(in, &address);
        if (in->failed)
            break;
        TRY(rank_frames_push(&names->frames, (struct rank_frame){module, address}));
    }
    TRY(u32_vector_resize(depths, names->nodes.count));
    for (size_t left = get_count(in, 2); left; left--) {
        struct rank_node node;
        node.parent = (uint32_t)names->nodes.count - 1 - get_index(in, names->nodes.count);
        node.frame = checked_index(in, get_step(in, &frame), names->frames.count);
        const uint32_t depth =
            checked_index(in, depths->items[node.parent] + 1, RANK_MAX_DEPTH + 1);
        if (in->failed)
            break;
        TRY(u32_vector_push(depths, depth));
        TRY(rank_nodes_push(&names->nodes, node));
    }
    return NULL;
}

static struct error *decode_sites(struct cursor *in, struct rank *names)
{
    struct rank_sites *sites = &names->mpi.sites;
    for (size_t left = get_count(in, 3); left; left--) {
        const char *function = cursor_string(in);
        const uint64_t kind = cursor_varint(in);
        const struct rank_site site = {NULL, kind < CALL_KIND_COUNT ? (uint32_t)kind : CALL_OTHER,
                                       get_index(in, names->frames.count)};
        if (in->failed)
            break;
        TRY(rank_sites_push(sites, site));
        TRY(text_set(&sites->items[sites->count - 1].function, "%s", function));
    }
    return NULL;
}

struct error *trace_names_decode(struct cursor *in, struct rank *names, struct u32_vector *depths)
{
    TRY(decode_modules(in, &names->modules));
    TRY(decode_tree(in, names, depths));
    TRY(decode_sites(in, names));
    AUTO(rank_constructs) struct rank_constructs list = {0};
    TRY(decode_constructs(in, names->frames.count, &list));
    if (!in->failed && list.count >= names->openmp.constructs.count) {
        const struct rank_constructs old = names->openmp.constructs;
        names->openmp.constructs = list;
        list = old;
    }
    return NULL;
}
