#include "profile/code.h"

#include "base/scope.h"
#include "binary/binary.h"
#include "profile/mpi_names.h"
#include "profile/probe_folding.h"

static struct path_traits traits_extend(struct path_traits traits, struct place_traits place,
                                        bool in_library, uint32_t path)
{
    if (traits.start == ORIGIN_LIBC)
        traits.start = place.origin;
    if (place.origin != ORIGIN_LIBC) {
        /* A region's body, or a task run inside a barrier, is work again. */
        traits.in_openmp = place.origin == ORIGIN_OPENMP;
        traits.runtime_only &= traits.in_openmp;
    }
    if (place.origin == ORIGIN_MPI) {
        traits.in_static_mpi |= !traits.in_mpi && !in_library;
        traits.in_mpi = true;
    }
    /* The inner functions of a static MPI have lines and no telling names. */
    if (place.user && !traits.in_static_mpi)
        traits.user_path = path;
    return traits;
}

struct error *code_append(struct code *code, uint32_t place, uint32_t *path)
{
    size_t known = code->paths.count;
    uint32_t parent = *path;
    struct code_paths_entry *entry;
    TRY(code_paths_insert(&code->paths, (struct path_step){parent, place}, &entry));
    *path = (uint32_t)(entry - code->paths.items);
    if (*path < known)
        return NULL;

    const struct code_places_entry *step = &code->places.items[place];
    const struct module *module = code_module(code, step->key.function);
    bool call = code_function(code, step->key.function)->call;
    bool in_library = call || (module && (module->origin == ORIGIN_MPI || module->probe));
    entry->value = traits_extend(*code_traits(code, parent), step->value, in_library, *path);
    entry->value.cut |= place == PATH_UNKNOWN;
    entry->value.folded = *path;
    entry->value.bookmark = 0;
    if (call && !entry->value.call)
        entry->value.call = step->key.function;
    return NULL;
}

struct error *code_extend(struct code *code, uint32_t place, uint32_t *path)
{
    size_t known = code->paths.count;
    TRY(code_append(code, place, path));
    if (*path < known)
        return NULL;
    uint32_t folded;
    TRY(code_fold(code, *path, &folded));
    code->paths.items[*path].value.folded = folded;
    return NULL;
}

struct error *code_init(struct code *code, const char *archive, const struct text_vector *user_code)
{
    static const char *const names[PATH_STAND_IN_COUNT] = {
        [PATH_ROOT] = "[all]",
        [PATH_UNKNOWN] = "[unknown]",
        [PATH_KERNEL] = "[kernel]",
        [PATH_BLOCKED] = "[blocked]",
        [PATH_RUNQUEUE] = "[waiting for a CPU]",
        [PATH_UNSAMPLED] = "[not sampled]",
        [PATH_IDLE] = "[idle OpenMP workers]",
        [PATH_RUNTIME] = "[OpenMP runtime]",
        [PATH_BARRIER] = "[OpenMP barrier]",
        [PATH_LOCK] = "[OpenMP lock]",
    };
    *code = (struct code){.user_code = user_code};
    for (uint32_t i = 0; i < PATH_STAND_IN_COUNT; i++) {
        struct code_functions_entry *function;
        struct code_places_entry *place;
        struct code_paths_entry *path;
        TRY(code_functions_insert(&code->functions, names[i], &function));
        function->value = (struct function){.name = names[i], .label = names[i]};
        TRY(code_places_insert(&code->places, (struct place){.function = i}, &place));
        place->value.origin = i >= PATH_IDLE ? ORIGIN_OPENMP : ORIGIN_OTHER;
        TRY(code_paths_insert(&code->paths, (struct path_step){PATH_ROOT, i}, &path));
        path->value = (struct path_traits){.folded = i,
                                           .start = ORIGIN_LIBC,
                                           .cut = i == PATH_UNKNOWN,
                                           .in_openmp = i >= PATH_IDLE,
                                           .runtime_only = i == PATH_ROOT || i == PATH_RUNTIME};
    }
    TRY(symbolizer_create(archive, &code->symbolizer));
    return disassembler_create(code->symbolizer, &code->disassembler);
}

void code_deinit(struct code *code)
{
    disassembler_destroy(code->disassembler);
    if (code->symbolizer)
        symbolizer_destroy(code->symbolizer);
    code_modules_deinit(&code->modules);
    code_functions_deinit(&code->functions);
    code_places_deinit(&code->places);
    code_paths_deinit(&code->paths);
    code_sites_deinit(&code->sites);
    code_chains_deinit(&code->chains);
    u32_vector_deinit(&code->site_places);
    text_pool_deinit(&code->texts);
    *code = (struct code){0};
}

struct error *code_add_module(struct code *code, const struct rank *rank, uint32_t local,
                              uint32_t *index)
{
    const struct rank_module *recorded = &rank->modules.items[local];
    struct symbol_module *symbols;
    struct code_modules_entry *entry;
    TRY(symbolizer_module(code->symbolizer, recorded->path, recorded->id, &symbols));
    TRY(code_modules_insert(&code->modules, symbols, &entry));
    *index = (uint32_t)(entry - code->modules.items);
    if (entry->value.symbols)
        return NULL;

    if (origin_is_mpi_interface(symbols->name))
        code->mpi_module = *index + 1;
    uint64_t built = symbol_module_built(symbols, rank->info.started_unix_ns);
    entry->value = (struct module){.symbols = symbols,
                                   .name = symbols->name,
                                   .origin = origin_of_module(symbols->name),
                                   .probe = origin_is_probe(symbols->name),
                                   .built_unix_ns = built};
    return text_pool_intern(&code->texts, recorded->id, &entry->value.id);
}

static bool is_user_code(const struct code *code, const struct module *module, const char *file,
                         enum origin origin)
{
    if (!file || module->probe)
        return false;
    vector_for_each (prefix, code->user_code)
        if (text_starts_with(file, *prefix))
            return true;
    return !code->user_code->count && origin == ORIGIN_OTHER &&
           !binary_path_is_system(module->symbols->path) && !origin_is_system_source(file);
}

struct error *code_add_function(struct code *code, uint32_t module,
                                const struct symbol_function *symbol, uint32_t *index)
{
    struct code_functions_entry *function;
    TRY(code_functions_insert(&code->functions, symbol, &function));
    if (!function->value.symbol)
        function->value = (struct function){
            .name = symbol->name, .label = symbol->name, .symbol = symbol, .module = module};
    *index = (uint32_t)(function - code->functions.items);
    return NULL;
}

/* `*origin` is that of the place around this one, which inlined code inherits. */
static struct error *add_place(struct code *code, uint32_t module, const struct symbol_place *found,
                               enum origin *origin)
{
    const struct symbol_place stand_in = {
        .function = probe_stand_in(&code->modules.items[module].value, found->function)};
    if (stand_in.function)
        found = &stand_in;
    const struct symbol_function *symbol = found->function;
    uint32_t function;
    TRY(code_add_function(code, module, symbol, &function));

    /* An instruction without a line is still its function's own, not a library's. */
    struct place place = {found->file ? found->file : symbol->file, found->file ? found->line : 0,
                          function};
    char call[MPI_NAME_SIZE];
    bool probe = code->modules.items[module].value.probe;
    if (probe && mpi_name_of(symbol->name, call))
        *origin = ORIGIN_MPI;
    else if (probe && text_starts_with(symbol->name, "openmp_"))
        *origin = ORIGIN_OPENMP;
    else if (*origin == ORIGIN_OPENMP && origin_is_openmp_clock(symbol->name))
        *origin = ORIGIN_LIBC;
    else if (*origin == ORIGIN_OTHER)
        *origin = origin_of_function(symbol->name, code->shared_mpi);
    size_t known = code->places.count;
    struct code_places_entry *entry;
    TRY(code_places_insert(&code->places, place, &entry));
    if (code->places.count > known)
        entry->value = (struct place_traits){
            *origin, is_user_code(code, &code->modules.items[module].value, place.file, *origin)};
    return u32_vector_push(&code->site_places, (uint32_t)(entry - code->places.items));
}

static struct error *find_twin(struct code *code, struct site *site)
{
    uint32_t chain = 0;
    for (uint32_t at = site->first; at < site->first + site->count; at++) {
        struct code_chains_entry *entry;
        TRY(code_chains_insert(&code->chains,
                               (struct chain_key){chain, code->site_places.items[at]}, &entry));
        chain = (uint32_t)(entry - code->chains.items) + 1;
    }
    uint32_t *first = &code->chains.items[chain - 1].value;
    if (!*first)
        *first = site->twin + 1;
    site->twin = *first - 1;
    return NULL;
}

struct error *code_add_site(struct code *code, uint32_t module, uint64_t address, uint32_t *index)
{
    struct code_sites_entry *site;
    TRY(code_sites_insert(&code->sites, (struct site_key){module, address}, &site));
    *index = (uint32_t)(site - code->sites.items);
    if (site->value.count)
        return NULL;

    const struct module *owner = &code->modules.items[module].value;
    AUTO(symbol_places) struct symbol_places found = {0};
    TRY(symbolizer_look_up(code->symbolizer, owner->symbols, address, &found));
    site->value = (struct site){(uint32_t)code->site_places.count, (uint32_t)found.count, *index};
    enum origin origin = owner->origin;
    vector_for_each (place, &found)
        TRY(add_place(code, module, place, &origin));
    return find_twin(code, &site->value);
}

struct error *code_enter_site(struct code *code, uint32_t index, uint32_t *path)
{
    struct site site = code->sites.items[index].value;
    for (uint32_t at = site.first; at < site.first + site.count; at++)
        TRY(code_enter(code, code->site_places.items[at], path));
    return NULL;
}

struct error *code_frame_path(struct code *code, const struct rank *rank, uint32_t frame,
                              uint32_t *path, uint32_t *site)
{
    uint32_t module, index = NO_SITE;
    *path = frame == RANK_UNKNOWN_FRAME ? PATH_UNKNOWN : PATH_ROOT;
    if (frame != RANK_UNKNOWN_FRAME) {
        TRY(code_add_module(code, rank, rank->frames.items[frame].module, &module));
        TRY(code_add_site(code, module, rank->frames.items[frame].address, &index));
        TRY(code_enter_site(code, index, path));
    }
    if (site)
        *site = index;
    return NULL;
}

void code_note_libraries(struct code *code, const struct rank *rank)
{
    for (size_t i = 0; i < rank->modules.count && !code->shared_mpi; i++)
        code->shared_mpi = origin_is_mpi_interface(basename(rank->modules.items[i].path));
}
