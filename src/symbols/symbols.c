#include "symbols/symbols.h"

#include "base/scope.h"
#include "symbols/files.h"
#include "symbols/module.h"

struct error *symbolizer_create(const char *archive, struct symbolizer **symbolizer)
{
    elf_version(EV_CURRENT);
    AUTO_FREE struct symbolizer *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    TRY(text_set(&made->archive, "%s", archive));
    *symbolizer = TAKE(made);
    return NULL;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    vector_for_each (entry, &symbolizer->modules) {
        if (entry->value)
            module_deinit(entry->value);
        free(entry->value);
    }
    module_map_deinit(&symbolizer->modules);
    text_pool_deinit(&symbolizer->texts);
    text_list_deinit(&symbolizer->consulted);
    free(symbolizer->archive);
    free(symbolizer);
}

const struct text_vector *symbolizer_consulted(const struct symbolizer *symbolizer)
{
    return &symbolizer->consulted;
}

static uint64_t modified(const char *path)
{
    struct stat status;
    /* Some package managers set every file's time to the epoch. */
    return stat(path, &status) || status.st_mtim.tv_sec <= 1 ? 0 : files_time(&status);
}

static struct error *date_module(const struct symbolizer *symbolizer, struct module *module)
{
    struct symbol_module *shown = &module->shown;
    if (!symbolizer->glossary) {
        AUTO_FREE char *copy = NULL;
        TRY(text_set(&copy, "%s/%s", symbolizer->archive, module->id));
        shown->modified_unix_ns = modified(shown->path);
        shown->saved_unix_ns = modified(copy);
    } else if (module->packed) {
        shown->modified_unix_ns = module->packed->value.modified_unix_ns;
        shown->saved_unix_ns = module->packed->value.saved_unix_ns;
    }
    return NULL;
}

struct error *symbolizer_module(struct symbolizer *symbolizer, const char *path, const char *id,
                                struct symbol_module **module)
{
    struct module_key key;
    const char *name;
    TRY(text_pool_intern(&symbolizer->texts, path, &key.path));
    TRY(text_pool_intern(&symbolizer->texts, id, &key.id));
    TRY(text_pool_intern(&symbolizer->texts, basename(path), &name));
    struct module_map_entry *entry;
    TRY(module_map_insert(&symbolizer->modules, key, &entry));
    if (!entry->value) {
        if (!(entry->value = malloc(sizeof *entry->value)))
            return error_no_memory();
        *entry->value = (struct module){
            .shown = {.path = key.path, .name = name},
            .id = key.id,
            .texts = &symbolizer->texts,
            .tried = &symbolizer->consulted,
            .packed = symbolizer->glossary ? glossary_find_module(symbolizer->glossary, key) : NULL,
        };
        TRY(date_module(symbolizer, entry->value));
    }
    *module = &entry->value->shown;
    return NULL;
}

static struct error *note_compiler(struct module *module, const char *compiler)
{
    if (!compiler)
        return NULL;
    TRY(text_pool_intern(module->texts, compiler, &compiler));
    vector_for_each (noted, &module->shown.compilers)
        if (*noted == compiler)
            return NULL;
    return text_vector_push(&module->shown.compilers, (char *)compiler);
}

static struct error *add_place(struct symbol_places *places, struct symbol_place place)
{
    /* Compilers give line 0 to an instruction that serves several lines. Its neighbour's line would
     * be a guess. */
    if (!place.line || !place.file) {
        place.file = place.function->file ? place.function->file : place.file;
        place.line = 0;
    }
    /* gcc splits a function and inlines one part into the other, and clang wraps a region in a
     * second one. Neither is a call in the source. */
    struct symbol_place *inner = places->count ? &places->items[places->count - 1] : NULL;
    if (inner && inner->function == place.function &&
        (place.line == place.function->line ||
         strstr(place.function->name, SYMBOL_REGION_SUFFIX))) {
        inner->inlined = place.inlined;
        return NULL;
    }
    return symbol_places_push(places, place);
}

/* Finds or adds the function with that identity, and fills in what was not known of it. */
static struct error *join(struct module *module, struct function_facts facts,
                          struct function **function)
{
    TRY(function_facts_intern(&facts, module->texts));
    struct function_map_entry *entry;
    TRY(function_map_insert(&module->functions, facts.identity, &entry));
    if (!entry->value && !(entry->value = calloc(1, sizeof *entry->value)))
        return error_no_memory();

    *function = entry->value;
    struct symbol_function *shown = &entry->value->shown;
    bool outranks = facts.has_code && !entry->value->has_code;
    entry->value->has_code |= outranks;
    shown->module = &module->shown;
    if (!shown->name || outranks)
        shown->name = facts.name;
    if (!shown->symbol || outranks)
        shown->symbol = facts.symbol;
    if (!shown->file) {
        shown->file = facts.file;
        shown->line = facts.line;
    }
    return NULL;
}

/* Innermost first. */
static struct error *add_places(struct module *module, const struct answer_steps *steps,
                                struct symbol_places *places)
{
    for (size_t i = 0; i < steps->count; i++) {
        struct answer_step step = steps->items[i];
        struct function_map_entry *known;
        TRY(function_map_insert(&module->joined, step.function, &known));
        if (!known->value)
            TRY(join(module, *step.function, &known->value));
        TRY(add_place(places, (struct symbol_place){&known->value->shown, step.file, step.line,
                                                    i + 1 < steps->count}));
    }
    return NULL;
}

struct error *symbolizer_look_up(struct symbolizer *symbolizer, struct symbol_module *module,
                                 uint64_t address, struct symbol_places *places)
{
    struct module *own = (struct module *)module;
    AUTO(answer) struct answer answer = {0};
    TRY(symbolizer->glossary ? answer_from_glossary(own, symbolizer->glossary, address, &answer)
                             : answer_from_files(own, symbolizer->archive, address, &answer));
    if (!module->problem)
        module->problem = answer.problem;
    places->count = 0;
    TRY(add_places(own, &answer.steps, places));
    for (size_t low = 0, high = places->count - 1; low < high; low++, high--) {
        struct symbol_place inner = places->items[low];
        places->items[low] = places->items[high];
        places->items[high] = inner;
    }
    return note_compiler(own, answer.compiler);
}
