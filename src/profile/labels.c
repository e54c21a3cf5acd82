/* Names that tell modules and functions from their namesakes. */
#include "base/scope.h"
#include "profile/code.h"

static bool path_ends_with(const char *path, const char *tail)
{
    size_t length = strlen(path), wanted = strlen(tail);
    return length >= wanted && !strcmp(path + length - wanted, tail) &&
           (length == wanted || path[length - wanted - 1] == '/');
}

static struct error *name_module(struct code *code, struct module *module)
{
    const char *path = module->symbols->path;
    const char *tail = basename(path);
    bool rebuilt = false, namesake = false;
    vector_for_each (other, &code->modules) {
        if (&other->value == module)
            continue;
        if (!strcmp(other->value.symbols->path, path)) {
            rebuilt = true;
            continue;
        }
        namesake |= !strcmp(other->value.symbols->name, module->symbols->name);
        while (tail > path && path_ends_with(other->value.symbols->path, tail)) {
            const char *slash = memrchr(path, '/', (size_t)(tail - 1 - path));
            tail = slash && slash > path ? slash + 1 : path;
        }
    }
    if (!namesake && tail == basename(path))
        tail = module->symbols->name;
    AUTO_FREE char *name = NULL;
    TRY(rebuilt ? text_set(&name, "%s@%.8s", tail, module->id) : text_set(&name, "%s", tail));
    return text_pool_intern(&code->texts, name, &module->name);
}

/* What can tell a function from its namesakes, the most readable first. */
enum hint {
    HINT_NONE,
    HINT_MODULE,
    HINT_FILE,
    HINT_LINE,
    HINT_COUNT
};

static struct error *label_with(struct code *code, uint32_t index, enum hint hint)
{
    struct function *function = &code->functions.items[index].value;
    const struct symbol_function *symbol = function->symbol;
    const char *name = function->name;
    AUTO_FREE char *label = NULL;
    if (hint == HINT_MODULE)
        TRY(text_set(&label, "%s (%s)", name, code_module(code, index)->name));
    else if (hint == HINT_FILE && symbol->file)
        TRY(text_set(&label, "%s (%s)", name, basename(symbol->file)));
    else if (hint == HINT_LINE && symbol->file)
        TRY(text_set(&label, "%s (%s:%u)", name, basename(symbol->file), symbol->line));
    function->label = name;
    return label ? text_pool_intern(&code->texts, label, &function->label) : NULL;
}

DEFINE_MAP(label_uses, const char *, uint32_t);

/* Leaves in `open` the functions whose label is still not theirs alone. */
static struct error *try_hint(struct code *code, enum hint hint, struct u32_vector *open)
{
    AUTO(label_uses) struct label_uses uses = {0};
    struct label_uses_entry *entry;
    vector_for_each (index, open) {
        TRY(label_with(code, *index, hint));
        TRY(label_uses_insert(&uses, code_function(code, *index)->label, &entry));
        entry->value++;
    }
    size_t kept = 0;
    vector_for_each (index, open) {
        TRY(label_uses_insert(&uses, code_function(code, *index)->label, &entry));
        if (entry->value > 1)
            open->items[kept++] = *index;
    }
    open->count = kept;
    return NULL;
}

static int compare_namesakes(const void *left, const void *right, void *code)
{
    const struct function *a = code_function(code, *(const uint32_t *)left);
    const struct function *b = code_function(code, *(const uint32_t *)right);
    int order = strcmp(a->name, b->name);
    if (!order && a->symbol->symbol && b->symbol->symbol)
        order = strcmp(a->symbol->symbol, b->symbol->symbol);
    return order ? order : COMPARE(a, b);
}

/* For overloads in a module without lines, whose mangled symbols would fill the screen. */
static struct error *number_namesakes(struct code *code, struct u32_vector *open)
{
    AUTO_FREE char *label = NULL;
    const char *previous = NULL;
    unsigned number = 0;
    if (open->count)
        qsort_r(open->items, open->count, sizeof *open->items, compare_namesakes, code);
    vector_for_each (index, open) {
        struct function *function = &code->functions.items[*index].value;
        number = function->name == previous ? number + 1 : 1;
        previous = function->name;
        TRY(text_set(&label, "%s #%u", function->name, number));
        TRY(text_pool_intern(&code->texts, label, &function->label));
    }
    return NULL;
}

struct error *code_label(struct code *code)
{
    if (code->labelled == code->functions.count)
        return NULL;
    vector_for_each (module, &code->modules)
        TRY(name_module(code, &module->value));
    AUTO(u32_vector) struct u32_vector open = {0};
    for (uint32_t i = PATH_STAND_IN_COUNT; i < code->functions.count; i++)
        if (!code_function(code, i)->call)
            TRY(u32_vector_push(&open, i));
    for (enum hint hint = 0; hint < HINT_COUNT; hint++)
        TRY(try_hint(code, hint, &open));
    code->labelled = code->functions.count;
    return number_namesakes(code, &open);
}
