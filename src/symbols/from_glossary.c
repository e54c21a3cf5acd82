/* Answers go into a glossary where the modules' files are, and come out of it elsewhere. */
#include "base/scope.h"
#include "symbols/module.h"

void symbolizer_use_glossary(struct symbolizer *symbolizer, const struct glossary *glossary)
{
    symbolizer->glossary = glossary;
}

struct error *symbolizer_explain(struct symbolizer *symbolizer, struct symbol_module *module,
                                 uint64_t address, struct glossary *glossary)
{
    struct module *own = (struct module *)module;
    struct module_key key = {module->path, own->id};
    const struct glossary_modules_entry *known = glossary_find_module(glossary, key);
    struct glossary_address where = {known ? (uint64_t)(known - glossary->modules.items) : 0,
                                     address};
    if (known && glossary_entries_find(&glossary->entries, where))
        return NULL;

    AUTO(answer) struct answer answer = {0};
    TRY(answer_from_files(own, symbolizer->archive, address, &answer));
    struct glossary_module facts = {module->name, module->has_lines, module->modified_unix_ns,
                                    module->saved_unix_ns};
    TRY(glossary_add_module(glossary, key, facts, &where.module));
    return glossary_add(glossary, where, &answer);
}

/* The module's files were never opened, so it is named like one whose build is gone. */
static struct error *answer_nothing(struct module *module, uint64_t address, struct answer *answer)
{
    AUTO_FREE char *problem = NULL;
    struct answer_step step = {0};
    TRY(text_set(&problem, "%s lacks names in the packed file: pack the profile again",
                 module->shown.name));
    TRY(text_pool_intern(module->texts, problem, &answer->problem));
    TRY(function_from_symbols(module, address, &step.function));
    return answer_steps_push(&answer->steps, step);
}

struct error *answer_from_glossary(struct module *module, const struct glossary *glossary,
                                   uint64_t address, struct answer *answer)
{
    const struct glossary_entries_entry *entry = NULL;
    if (module->packed) {
        struct glossary_address key = {(uint64_t)(module->packed - glossary->modules.items),
                                       address};
        entry = glossary_entries_find(&glossary->entries, key);
        module->shown.name = module->packed->value.name;
        module->shown.has_lines = module->packed->value.has_lines;
    }
    if (!entry)
        return answer_nothing(module, address, answer);
    TRY(glossary_answer(glossary, &entry->value, answer));
    vector_for_each (step, &answer->steps)
        if (step->file)
            TRY(text_pool_intern(module->texts, step->file, &step->file));
    return NULL;
}
