/*
 * clang's record is a YAML document for each remark. A loop that stays scalar leaves some that give
 * reasons, at the statements, and then one named MissedDetails at the loop.
 */
#include <yaml.h>

#include "base/buffer.h"
#include "base/scope.h"
#include "remarks/readers.h"

#define LARGEST_DOCUMENT (256 * KIB) /* its message is one sentence */
#define MOST_BRACKETS 1000           /* libyaml takes quadratic time over nested ones */

struct reader {
    struct record *record;
    const char *folder;
    yaml_document_t *document;
    char *reason; /* the first for the loop at hand */
    uint32_t reason_line;
};

static void reader_deinit(struct reader *reader)
{
    free(reader->reason);
}

static yaml_node_t *node_at(const struct reader *reader, const yaml_node_t *map, const char *key)
{
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = yaml_document_get_node(reader->document, pair->key);
        if (name->type == YAML_SCALAR_NODE && !strcmp((const char *)name->data.scalar.value, key))
            return yaml_document_get_node(reader->document, pair->value);
    }
    return NULL;
}

static const char *text_at(const struct reader *reader, const yaml_node_t *map, const char *key)
{
    const yaml_node_t *node = node_at(reader, map, key);
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

/* Joins the arguments that have this key. */
static struct error *arguments(const struct reader *reader, const yaml_node_t *root,
                               const char *key, char **text)
{
    const yaml_node_t *list = node_at(reader, root, "Args");
    TRY(text_set(text, "%s", ""));
    if (!list || list->type != YAML_SEQUENCE_NODE)
        return NULL;
    for (const yaml_node_item_t *item = list->data.sequence.items.start;
         item < list->data.sequence.items.top; item++)
        TRY(text_set(text, "%s%s", *text,
                     text_at(reader, yaml_document_get_node(reader->document, *item), key)));
    return NULL;
}

static uint32_t line_of(const struct reader *reader, const yaml_node_t *root)
{
    return (uint32_t)strtoul(text_at(reader, node_at(reader, root, "DebugLoc"), "Line"), NULL, 10);
}

static struct error *add(struct reader *reader, const yaml_node_t *root, enum remark_kind kind,
                         const char *text)
{
    const char *file = text_at(reader, node_at(reader, root, "DebugLoc"), "File");
    return record_add(reader->record, reader->folder,
                      (struct compiler_remark){file, text_at(reader, root, "Function"), text,
                                               line_of(reader, root), kind, file});
}

static struct error *take_loop(struct reader *reader, const yaml_node_t *root, const char *name)
{
    AUTO_FREE char *text = NULL;
    uint32_t line = line_of(reader, root);
    TRY(arguments(reader, root, "String", &text));
    /* The cost model's refusal has no MissedDetails after it. */
    bool unprofitable = !strcmp(name, "VectorizationNotBeneficial");
    if (!reader->reason && (unprofitable || strstr(text, "loop not vectorized: "))) {
        reader->reason = TAKE(text);
        reader->reason_line = line;
    }
    if (!strcmp(name, "Vectorized")) {
        TRY(arguments(reader, root, "VectorizationFactor", &text));
        TRY(text_set(&text, "vectorised, %s iterations at a time", text));
        TRY(add(reader, root, REMARK_VECTORISED, text));
    } else if (unprofitable || !strcmp(name, "MissedDetails")) {
        TRY(explain_not_vectorised(
            &text, reader->reason ? reader->reason : "",
            reader->reason && reader->reason_line != line ? reader->reason_line : 0));
        TRY(add(reader, root, REMARK_NOT_VECTORISED, text));
    } else {
        return NULL;
    }
    free(TAKE(reader->reason));
    return NULL;
}

static struct error *take_call(struct reader *reader, const yaml_node_t *root)
{
    AUTO_FREE char *callee = NULL;
    AUTO_FREE char *words = NULL;
    AUTO_FREE char *reason = NULL;
    AUTO_FREE char *text = NULL;
    TRY(arguments(reader, root, "Callee", &callee));
    TRY(arguments(reader, root, "String", &words));
    TRY(arguments(reader, root, "Reason", &reason));
    if (!*callee || text_starts_with(callee, "__kmpc"))
        return NULL;
    const char *because = strstr(words, "because ");
    TRY(explain_not_inlined(&text, callee,
                            *reason   ? reason
                            : because ? because + strlen("because ")
                                      : ""));
    return add(reader, root, REMARK_NOT_INLINED, text);
}

static struct error *take_size(struct reader *reader, const yaml_node_t *root)
{
    AUTO_FREE char *count = NULL;
    const char *symbol;
    struct function_sizes_entry *size;
    TRY(arguments(reader, root, "NumInstructions", &count));
    TRY(text_pool_intern(&reader->record->texts, text_at(reader, root, "Function"), &symbol));
    TRY(function_sizes_insert(&reader->record->sizes, symbol, &size));
    size->value = strtoull(count, NULL, 10);
    return NULL;
}

static struct error *take_root(struct reader *reader)
{
    const yaml_node_t *root = yaml_document_get_root_node(reader->document);
    const char *pass = text_at(reader, root, "Pass"), *name = text_at(reader, root, "Name");
    if (!strcmp(pass, "loop-vectorize"))
        return take_loop(reader, root, name);
    if (!strcmp(pass, "inline") && !strcmp((const char *)root->tag, "!Missed"))
        return take_call(reader, root);
    return !strcmp(name, "InstructionCount") ? take_size(reader, root) : NULL;
}

/* Most documents are of other passes, and are not worth parsing. */
static struct error *take_document(struct reader *reader, const struct buffer *text)
{
    static const char *const wanted[] = {" loop-vectorize\n", " inline\n", " InstructionCount\n"};
    bool any = false;
    if (text->failed)
        return error_no_memory();
    for (size_t i = 0; i < COUNT_OF(wanted) && text->size && text->size <= LARGEST_DOCUMENT; i++)
        any |= memmem(text->bytes, text->size, wanted[i], strlen(wanted[i])) != NULL;
    size_t brackets = 0;
    for (size_t i = 0; any && i < text->size; i++)
        brackets += text->bytes[i] == '{' || text->bytes[i] == '[';
    if (!any || brackets > MOST_BRACKETS)
        return NULL;

    yaml_parser_t parser;
    yaml_document_t document;
    if (!yaml_parser_initialize(&parser))
        return error_no_memory();
    yaml_parser_set_input_string(&parser, text->bytes, text->size);
    struct error *error = NULL;
    /* One that is not UTF-8 fails, and says nothing. */
    if (yaml_parser_load(&parser, &document)) {
        reader->document = &document;
        error = take_root(reader);
        reader->document = NULL;
        yaml_document_delete(&document);
    }
    yaml_parser_delete(&parser);
    return error;
}

struct error *clang_record_read(struct record *record, const char *path, const char *folder)
{
    AUTO(reader) struct reader reader = {.record = record, .folder = folder};
    AUTO(buffer) struct buffer text = {0};
    AUTO_FCLOSE FILE *file = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    size_t room = 0;
    if (!file)
        return error_from_errno("cannot be opened");
    for (ssize_t size; (size = getline(&line, &room, file)) > 0;) {
        buffer_add(&text, line, (size_t)size);
        if (!strcmp(line, "...\n")) {
            TRY(take_document(&reader, &text));
            text.size = 0;
        }
    }
    return text.size || ferror(file) ? error_new(DAMAGED) : NULL;
}
