/* Names a function by its DWARF entry, alike for its own code and for each inlined copy. */
#include <dwarf.h>
#include <inttypes.h>

#include "base/scope.h"
#include "symbols/module.h"
#include "symbols/names.h"
#include "symbols/regions.h"

/* Real entries are a few links from their declaration; damaged ones may form a circle. */
#define MOST_LINKS 16

static bool follow(Dwarf_Die *entry, unsigned link)
{
    Dwarf_Attribute found;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(entry, link, &found), &target))
        return false;
    *entry = target;
    return true;
}

/* The entry that all copies and clones of a function refer to. */
static Dwarf_Die origin_of(Dwarf_Die entry)
{
    for (int i = 0; i < MOST_LINKS; i++)
        if (!follow(&entry, DW_AT_abstract_origin))
            break;
    return entry;
}

/* The scope in which the source declares an entry. */
static struct error *find_parent(struct module *module, Dwarf_Die entry, Dwarf_Die *parent,
                                 bool *found)
{
    for (int i = 0; i < MOST_LINKS; i++)
        if (!follow(&entry, DW_AT_abstract_origin) && !follow(&entry, DW_AT_specification))
            break;
    return units_parent(&module->units, &entry, parent, found);
}

static bool is_function(Dwarf_Die *entry)
{
    int tag = dwarf_tag(entry);
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

static const char *class_name(Dwarf_Die *entry)
{
    const char *name = entry_text(entry, DW_AT_name);
    if (!name && follow(entry, DW_AT_signature)) /* -fdebug-types-section */
        name = entry_text(entry, DW_AT_name);
    return name;
}

static struct error *describe(struct module *module, Dwarf_Die entry,
                              const struct function_facts **function);

/* Puts the scopes around `entry` before `*name`. */
static struct error *qualify(struct module *module, Dwarf_Die entry, char **name)
{
    for (int depth = 0; depth < DEEPEST_SCOPE; depth++) {
        bool found;
        TRY(find_parent(module, entry, &entry, &found));
        if (!found)
            break;
        if (is_function(&entry)) {
            const struct function_facts *host;
            TRY(describe(module, entry, &host));
            if (!host)
                break;
            const char *end = strstr(host->name, SYMBOL_REGION_SUFFIX);
            size_t length = end ? (size_t)(end - host->name) : strlen(host->name);
            return text_set(name, "%.*s::%s", (int)length, host->name, *name);
        }
        const char *part = class_name(&entry);
        if (part)
            TRY(text_set(name, "%s::%s", part, *name));
        else if (dwarf_tag(&entry) == DW_TAG_namespace)
            TRY(text_set(name, "(anonymous namespace)::%s", *name));
        else /* Compilers number lambdas in their own ways, but a line is easy to find. */
            TRY(text_set(name, "{%s:%" PRIu64 "}::%s", depth ? "type" : "lambda",
                         entry_number(&entry, DW_AT_decl_line), *name));
    }
    return NULL;
}

/* Sets `*closure` to the class without a name that `entry` is the call operator of. */
static struct error *find_closure(struct module *module, Dwarf_Die entry, Dwarf_Die *closure,
                                  bool *found)
{
    const char *name = entry_text(&entry, DW_AT_name);
    *found = name && text_starts_with(name, "operator()");
    if (*found)
        TRY(find_parent(module, entry, closure, found));
    *found = *found && !class_name(closure);
    return NULL;
}

/* Libraries define __libc_malloc or PMPI_Send, and give them the names that callers write. */
static struct error *prefer_alias(struct module *module, char **name)
{
    const struct table_symbol *symbol = NULL;
    if (symbol_decoration(*name))
        TRY(symbol_table_find_name(&module->table, *name, 0, &symbol));
    const struct table_symbol *best =
        symbol ? symbol_table_find(&module->table, symbol->address) : NULL;
    if (!best || best->address != symbol->address)
        return NULL;
    AUTO(source_name) struct source_name source = {0};
    TRY(source_name_init(&source, best->name, false));
    return text_set(name, "%s", source.name);
}

static struct error *describe_plain(struct module *module, Dwarf_Die entry,
                                    struct source_name *source,
                                    const struct function_facts **function)
{
    Dwarf_Die closure;
    bool lambda;
    TRY(find_closure(module, entry, &closure, &lambda));
    Dwarf_Die *located = lambda ? &closure : &entry; /* gcc gives the operator no line */
    struct function_facts facts = {
        .symbol = entry_linkage_name(&entry),
        .line = (uint32_t)entry_number(located, DW_AT_decl_line),
    };
    TRY(units_entry_path(&module->units, located, DW_AT_decl_file, &facts.file));

    /* A mangled name spells types the same under every compiler, and as the symbol table does. But
     * gcc gives none to what is local to a unit. */
    bool mangled = facts.symbol && text_starts_with(facts.symbol, "_Z");
    bool external = entry_flag(&entry, DW_AT_external);
    const char *name = entry_text(&entry, DW_AT_name);
    if (name && (lambda || !mangled)) {
        AUTO_FREE char *qualified = NULL;
        TRY(text_set(&qualified, "%s", name));
        TRY(qualify(module, entry, &qualified));
        if (external)
            TRY(prefer_alias(module, &qualified));
        if (!mangled)
            TRY(text_set(&source->signature, "%s", qualified));
        /* clang may leave out the function around a lambda. */
        if (!mangled || qualified[0] != '{')
            TRY(text_set(&source->name, "%s", qualified));
    }
    /* clang calls members external even in a class that is not. */
    bool local = !external || strstr(source->signature, "(anonymous namespace)") ||
                 strstr(source->signature, "$_");
    if (local && facts.file)
        TRY(text_set(&source->signature, "%s\n%s:%" PRIu32 ":%" PRIu64, source->signature,
                     facts.file, facts.line, entry_number(located, DW_AT_decl_column)));
    facts.name = source->name;
    facts.identity = source->signature;
    return module_function(module, facts, function);
}

static struct error *region_of(struct module *module, const struct function_facts *parent,
                               const struct function_facts **function)
{
    if (strstr(parent->name, SYMBOL_REGION_SUFFIX)) {
        *function = parent;
        return NULL;
    }
    struct function_facts facts = {
        .identity = parent->identity,
        .name = parent->name,
        .file = parent->file,
        .line = parent->line,
    };
    return module_region(module, facts, function);
}

static struct error *describe_region(struct module *module, Dwarf_Die entry,
                                     struct source_name *source,
                                     const struct function_facts **function)
{
    /* gcc puts a region's entry inside its parent's. */
    Dwarf_Die parent;
    bool found, ambiguous = false;
    TRY(find_parent(module, entry, &parent, &found));
    if (!found || !is_function(&parent))
        TRY(regions_find_parent(&module->units, &entry, &parent, &found, &ambiguous));
    const struct function_facts *host = NULL;
    if (found)
        TRY(describe(module, parent, &host));
    if (host && !ambiguous)
        return region_of(module, host, function);

    struct function_facts facts = {
        .line = host ? host->line : (uint32_t)entry_number(&entry, DW_AT_decl_line),
    };
    TRY(units_entry_path(&module->units, &entry, DW_AT_decl_file, &facts.file));
    if (!source->name[0]) {
        if (!host)
            return NULL;
        /* It belongs to one of a template's instances, and nothing says which. */
        TRY(text_set(&source->name, "%s", host->name));
        name_drop_template_arguments(source->name);
        TRY(text_set(&source->signature, "%s:%" PRIu32, source->name, host->line));
    }
    TRY(text_set(&source->signature, "%s\n%s", source->signature, facts.file ? facts.file : ""));
    facts.name = source->name;
    facts.identity = source->signature;
    return module_region(module, facts, function);
}

static struct error *describe(struct module *module, Dwarf_Die entry,
                              const struct function_facts **function)
{
    entry = origin_of(entry);
    struct facts_map_entry *known = facts_map_find(&module->known, entry.addr);
    *function = known ? known->value : NULL;
    const char *symbol = entry_symbol(&entry);
    if (known || !symbol[0] || module->depth >= DEEPEST_SCOPE)
        return NULL;

    /* Entered as nameless first, which ends any circle of parents. */
    TRY(facts_map_insert(&module->known, entry.addr, &known));
    AUTO(source_name) struct source_name source = {0};
    TRY(source_name_init(&source, symbol, module->table.has_fortran));
    module->depth++;
    struct error *error =
        (source.outlined ? describe_region : describe_plain)(module, entry, &source, function);
    module->depth--;
    facts_map_find(&module->known, entry.addr)->value = *function;
    return error;
}

/* DWARF has no symbol for C or for local functions. */
static struct error *add_symbol(struct module *module, const struct table_symbol *symbol,
                                struct function_facts facts, const struct function_facts **function)
{
    AUTO(source_name) struct source_name source = {0};
    TRY(source_name_init(&source, symbol->name, false));
    /* With -g1 gcc describes no namespaces or classes either. */
    const char *last = strstr(source.name, facts.name);
    if (last && last > source.name && last[-1] == ':' && !strstr(facts.name, "::"))
        facts.name = source.name;
    facts.symbol = source.outlined ? symbol->name : source.symbol;
    facts.has_code = 1;
    return module_function(module, facts, function);
}

struct error *function_from_dwarf(struct module *module, Dwarf_Die entry, uint64_t address,
                                  const struct function_facts **function)
{
    TRY(describe(module, entry, function));
    if (!*function || dwarf_tag(&entry) != DW_TAG_subprogram)
        return NULL;
    const struct table_symbol *symbol = symbol_table_find(&module->table, address);
    if (!symbol)
        return NULL;
    /* With -gline-tables-only an entry has just a bare name, and the symbol says more. */
    if (!(*function)->file) {
        *function = NULL;
        return NULL;
    }
    struct confirmed_map_entry *known;
    TRY(confirmed_map_insert(&module->confirmed, (struct confirmed_key){*function, symbol},
                             &known));
    if (!known->value)
        TRY(add_symbol(module, symbol, **function, &known->value));
    *function = known->value;
    return NULL;
}
