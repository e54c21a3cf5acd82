#include "export/pprof_tables.h"

#include "base/scope.h"
#include "export/words.h"
#include "output/printable.h"

struct error *pprof_writer_prepare(struct pprof_writer *writer)
{
    const struct code *code = &writer->profile->code;
    struct chain_ids_entry *pair;
    vector_for_each (site, &code->sites) {
        const uint32_t *places = &code->site_places.items[site->value.first];
        for (uint32_t i = 1; i < site->value.count; i++)
            TRY(chain_ids_insert(&writer->inlined, (struct chain_key){places[i - 1], places[i]},
                                 &pair));
    }
    return frames_resize(&writer->frames, code->paths.count);
}

void pprof_writer_deinit(struct pprof_writer *writer)
{
    buffer_deinit(&writer->out);
    buffer_deinit(&writer->message);
    string_ids_deinit(&writer->strings);
    function_ids_deinit(&writer->functions);
    mapping_ids_deinit(&writer->mappings);
    chain_ids_deinit(&writer->inlined);
    chain_ids_deinit(&writer->locations);
    frames_deinit(&writer->frames);
}

struct error *pprof_add_string(struct pprof_writer *writer, struct buffer *message, uint32_t field,
                               const char *text)
{
    struct string_ids_entry *id;
    TRY(text_pool_intern(&writer->profile->code.texts, text ? text : "", &text));
    TRY(string_ids_insert(&writer->strings, text, &id));
    if (!id->value) {
        AUTO_FREE char *line = NULL;
        TRY(printable_line(text, &line));
        protobuf_text(&writer->out, PROFILE_STRING, line);
        id->value = true;
    }
    if (message)
        protobuf_number(message, field, (uint64_t)(id - writer->strings.items));
    return NULL;
}

void pprof_send(struct pprof_writer *writer, uint32_t field, struct buffer *message)
{
    protobuf_bytes(&writer->out, field, message->bytes, message->size);
    writer->out.failed |= message->failed;
    message->size = 0;
}

struct error *pprof_find_mapping(struct pprof_writer *writer, const struct module *module,
                                 uint64_t *id)
{
    struct mapping_ids_entry *entry;
    TRY(mapping_ids_insert(&writer->mappings, module, &entry));
    *id = (uint64_t)(entry - writer->mappings.items) + 1;
    if (entry->value)
        return NULL;
    entry->value = true;
    AUTO(buffer) struct buffer message = {0};
    protobuf_number(&message, MAPPING_ID, *id);
    TRY(pprof_add_string(writer, &message, MAPPING_FILE, module->symbols->path));
    /* So pprof does not look for the binaries. */
    for (uint32_t field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
        protobuf_number(&message, field, true);
    pprof_send(writer, PROFILE_MAPPING, &message);
    return NULL;
}

static struct error *add_line(struct pprof_writer *writer, struct buffer *location,
                              const struct place *place)
{
    struct function_ids_entry *entry;
    TRY(function_ids_insert(&writer->functions, (struct function_key){place->file, place->function},
                            &entry));
    uint64_t id = (uint64_t)(entry - writer->functions.items) + 1;
    size_t start = protobuf_begin(location, LOCATION_LINE);
    protobuf_number(location, LINE_FUNCTION, id);
    protobuf_number(location, LINE_NUMBER, place->line);
    protobuf_end(location, start);
    if (entry->value)
        return NULL;
    entry->value = true;
    const struct function *function = code_function(&writer->profile->code, place->function);
    AUTO(buffer) struct buffer message = {0};
    protobuf_number(&message, FUNCTION_ID, id);
    TRY(pprof_add_string(writer, &message, FUNCTION_NAME, function->label));
    /* pprof would take a name that equals its symbol for its own to shorten. */
    if (function->symbol && function->symbol->symbol &&
        strcmp(function->symbol->symbol, function->label) != 0)
        TRY(pprof_add_string(writer, &message, FUNCTION_SYMBOL, function->symbol->symbol));
    TRY(pprof_add_string(writer, &message, FUNCTION_FILE, place->file));
    if (place->file == function_file(function))
        protobuf_number(&message, FUNCTION_LINE, function_line(function));
    pprof_send(writer, PROFILE_FUNCTION, &message);
    return NULL;
}

static uint32_t place_of(const struct code *code, uint32_t path)
{
    return code->paths.items[path].key.place;
}

struct error *pprof_find_frame(struct pprof_writer *writer, uint32_t path)
{
    const struct code *code = &writer->profile->code;
    struct frame frame = {.caller = path};
    struct chain_ids_entry *chain;
    for (bool is_inlined = true; is_inlined;) {
        uint32_t place = place_of(code, frame.caller);
        TRY(chain_ids_insert(&writer->locations, (struct chain_key){frame.location, place},
                             &chain));
        frame.location = (uint32_t)(chain - writer->locations.items) + 1;
        frame.caller = code_caller(code, frame.caller);
        is_inlined = chain_ids_find(&writer->inlined,
                                    (struct chain_key){place_of(code, frame.caller), place});
    }
    writer->frames.items[path] = frame;
    if (chain->value)
        return NULL;
    chain->value = true;
    AUTO(buffer) struct buffer message = {0};
    const struct module *module = code_module(code, code_place(code, path)->function);
    uint64_t mapping = 0;
    if (module)
        TRY(pprof_find_mapping(writer, module, &mapping));
    protobuf_number(&message, LOCATION_ID, frame.location);
    protobuf_number(&message, LOCATION_MAPPING, mapping);
    for (; path != frame.caller; path = code_caller(code, path))
        TRY(add_line(writer, &message, code_place(code, path)));
    pprof_send(writer, PROFILE_LOCATION, &message);
    return NULL;
}
