#include "symbols/glossary.h"

#include "base/scope.h"

void glossary_deinit(struct glossary *glossary)
{
    glossary_steps_deinit(&glossary->steps);
    glossary_entries_deinit(&glossary->entries);
    glossary_functions_deinit(&glossary->functions);
    glossary_modules_deinit(&glossary->modules);
    text_pool_deinit(&glossary->texts);
}

static struct error *own(struct glossary *glossary, const char **text)
{
    return *text ? text_pool_intern(&glossary->texts, *text, text) : NULL;
}

struct error *glossary_add_module(struct glossary *glossary, struct module_key key,
                                  struct glossary_module module, uint64_t *index)
{
    TRY(own(glossary, &key.path));
    TRY(own(glossary, &key.id));
    TRY(own(glossary, &module.name));
    struct glossary_modules_entry *entry;
    TRY(glossary_modules_insert(&glossary->modules, key, &entry));
    if (!entry->value.name)
        entry->value = module;
    *index = (uint64_t)(entry - glossary->modules.items);
    return NULL;
}

static struct error *add_step(struct glossary *glossary, struct answer_step step)
{
    struct function_facts facts = *step.function;
    struct glossary_functions_entry *function;
    TRY(function_facts_intern(&facts, &glossary->texts));
    TRY(glossary_functions_insert(&glossary->functions, facts, &function));
    TRY(own(glossary, &step.file));
    uint32_t index = (uint32_t)(function - glossary->functions.items);
    return glossary_steps_push(&glossary->steps,
                               (struct glossary_step){step.file, index, step.line});
}

struct error *glossary_add(struct glossary *glossary, struct glossary_address address,
                           const struct answer *answer)
{
    if (glossary_entries_find(&glossary->entries, address))
        return NULL;
    struct glossary_entry made = {(uint32_t)glossary->steps.count, (uint32_t)answer->steps.count,
                                  answer->compiler, answer->problem};
    TRY(own(glossary, &made.compiler));
    TRY(own(glossary, &made.problem));
    vector_for_each (step, &answer->steps)
        TRY(add_step(glossary, *step));
    struct glossary_entries_entry *entry;
    TRY(glossary_entries_insert(&glossary->entries, address, &entry));
    entry->value = made;
    return NULL;
}

struct error *glossary_merge(struct glossary *glossary, const struct glossary *other)
{
    AUTO(u64_vector) struct u64_vector modules = {0};
    AUTO(answer) struct answer answer = {0};
    TRY(u64_vector_resize(&modules, other->modules.count));
    for (size_t i = 0; i < modules.count; i++)
        TRY(glossary_add_module(glossary, other->modules.items[i].key,
                                other->modules.items[i].value, &modules.items[i]));
    vector_for_each (entry, &other->entries) {
        struct glossary_address address = {modules.items[entry->key.module], entry->key.address};
        TRY(glossary_answer(other, &entry->value, &answer));
        TRY(glossary_add(glossary, address, &answer));
    }
    return NULL;
}

const struct glossary_modules_entry *glossary_find_module(const struct glossary *glossary,
                                                          struct module_key key)
{
    vector_for_each (module, &glossary->modules)
        if (!strcmp(module->key.id, key.id) && !strcmp(module->key.path, key.path))
            return module;
    return NULL;
}

struct error *glossary_answer(const struct glossary *glossary, const struct glossary_entry *entry,
                              struct answer *answer)
{
    answer->compiler = entry->compiler;
    answer->problem = entry->problem;
    TRY(answer_steps_resize(&answer->steps, entry->count));
    for (uint32_t i = 0; i < entry->count; i++) {
        struct glossary_step step = glossary->steps.items[entry->first + i];
        answer->steps.items[i] = (struct answer_step){&glossary->functions.items[step.function].key,
                                                      step.file, step.line};
    }
    return NULL;
}
