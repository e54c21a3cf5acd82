#include "analysis/diff/outline.h"

#include "base/scope.h"

struct error *outline_from_text(struct outline *outline, const struct source_file *file,
                                uint32_t first, uint32_t last)
{
    for (uint32_t line = first; line <= last && last - first < 2 * OUTLINE_MOST_LINES; line++) {
        const char *text = source_file_line(file, line);
        if (text && *text)
            TRY(outline_push(outline, (struct outline_line){.print = hash_bytes(text, strlen(text)),
                                                            .line = line}));
    }
    return NULL;
}

DEFINE_MAP(site_counts, uint32_t, uint32_t);

static uint32_t function_at(const struct code *code, uint32_t site_place)
{
    return code->places.items[code->site_places.items[site_place]].key.function;
}

/* An address in the copy of the function that has the most sampled addresses; or NULL. */
static struct error *find_copy(const struct code *code, uint32_t function,
                               const struct site_key **found)
{
    AUTO(site_counts) struct site_counts by_host = {0};
    uint32_t most = 0;
    *found = NULL;
    vector_for_each (site, &code->sites) {
        for (uint32_t at = site->value.first; at < site->value.first + site->value.count; at++) {
            struct site_counts_entry *host;
            if (function_at(code, at) != function)
                continue;
            TRY(site_counts_insert(&by_host, function_at(code, site->value.first), &host));
            if (++host->value > most) {
                most = host->value;
                *found = &site->key;
            }
        }
    }
    return NULL;
}

/* Registers, addresses, copies and the sense of branches change with the code around a line. */
static uint64_t print_of(const struct instruction *instruction, const struct operation *operation,
                         const struct symbol_place *inlined)
{
    static const char *const copies[] = {"mov", "vmov", "fmov", "push", "pop", "lea",  "xchg",
                                         "ldr", "str",  "ldp",  "stp",  "adr", "endbr"};
    const char *name = instruction->text;
    size_t length = strcspn(name, " ");
    if (instruction->callee)
        length = strcspn(name = instruction->callee, ".+@");
    else if (operation->flow == FLOW_BRANCH)
        length = 0;
    else if (operation->flow == FLOW_JUMP)
        return 0;
    for (size_t i = 0; i < COUNT_OF(copies) && !instruction->callee; i++)
        if (text_starts_with(name, copies[i]))
            return 0;
    const char *within = inlined ? inlined->function->name : "";
    return scramble(1 + hash_bytes(name, length) + hash_bytes(within, strcspn(within, "{")));
}

DEFINE_MAP(prints, uint32_t, uint64_t);

static int compare_lines(const void *left, const void *right)
{
    return COMPARE(((const struct outline_line *)left)->line,
                   ((const struct outline_line *)right)->line);
}

struct error *outline_from_code(struct outline *outline, const struct code *code, uint32_t function)
{
    const struct symbol_function *symbol = code_function(code, function)->symbol;
    const struct site_key *site;
    const struct routine *routine = NULL;
    TRY(find_copy(code, function, &site));
    if (!site)
        return NULL;
    struct symbol_module *module = code->modules.items[site->module].value.symbols;
    TRY(disassembler_find(code->disassembler, module, site->address, &routine, NULL));

    AUTO(prints) struct prints prints = {0};
    AUTO(symbol_places) struct symbol_places places = {0};
    for (size_t i = 0; routine && i < routine->operations.count; i++) {
        const struct instruction *instruction = &routine->listing->instructions.items[i];
        const struct operation *operation = &routine->operations.items[i];
        if (operation->work == WORK_PADDING)
            continue;
        TRY(symbolizer_look_up(code->symbolizer, module, instruction->address, &places));
        vector_for_each (place, &places) {
            struct prints_entry *print;
            if (place->function != symbol || place->file != symbol->file || !place->line)
                continue;
            TRY(prints_insert(&prints, place->line, &print));
            print->value += print_of(instruction, operation,
                                     place + 1 < places.items + places.count ? place + 1 : NULL);
        }
    }
    vector_for_each (print, &prints)
        TRY(outline_push(outline,
                         (struct outline_line){.print = print->value, .line = print->key}));
    outline_sort(outline, compare_lines);
    return NULL;
}
