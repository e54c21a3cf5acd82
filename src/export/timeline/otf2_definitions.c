/* What the events refer to, other than the system: the code, and the kinds of samples and values.
 */
#include "base/scope.h"
#include "export/timeline/otf2_dictionary.h"
#include "output/printable.h"

/* A definition must fit in a chunk. */
#define LONGEST_STRING 65536

static void dictionary_deinit(struct dictionary *dictionary)
{
    text_pool_deinit(&dictionary->texts);
    otf2_strings_deinit(&dictionary->strings);
}

struct error *define_string(struct dictionary *dictionary, OTF2_StringRef *id, const char *format,
                            ...)
{
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    struct error *error = text_vset(&text, format, arguments);
    va_end(arguments);
    TRY(error);
    text[strnlen(text, LONGEST_STRING)] = '\0';
    TRY(printable_line(text, &text));

    const char *interned;
    struct otf2_strings_entry *entry;
    TRY(text_pool_intern(&dictionary->texts, text, &interned));
    TRY(otf2_strings_insert(&dictionary->strings, interned, &entry));
    *id = (OTF2_StringRef)(entry - dictionary->strings.items);
    if (!entry->value)
        DEFINE(dictionary, String, *id, interned);
    entry->value = true;
    return NULL;
}

struct region {
    const char *name, *symbol, *description, *file; /* all but the name can be NULL */
    uint32_t line;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
};

static struct region describe_function(const struct code *code, uint32_t index)
{
    const struct function *function = code_function(code, index);
    const struct module *module = code_module(code, index);
    struct region region = {.name = function->label,
                            .description = module ? module->name : NULL,
                            .role = OTF2_REGION_ROLE_FUNCTION,
                            .paradigm = OTF2_PARADIGM_SAMPLING};
    if (function->call) {
        region.name = function->name;
        region.file = "MPI";
        region.role = mpi_role(function->name);
        region.paradigm = OTF2_PARADIGM_MPI;
    } else if (function->symbol) {
        region.symbol = function->symbol->symbol;
        region.file = function->symbol->file;
        region.line = function->symbol->line;
    } else {
        region.role = OTF2_REGION_ROLE_ARTIFICIAL;
        if (index >= PATH_IDLE && index < PATH_STAND_IN_COUNT)
            region.paradigm = OTF2_PARADIGM_OPENMP;
    }
    return region;
}

static struct error *define_region(struct dictionary *dictionary, uint32_t id)
{
    static const OTF2_RegionRole waits[CONSTRUCT_KIND_COUNT] = {
        [CONSTRUCT_OTHER] = OTF2_REGION_ROLE_UNKNOWN,
        [CONSTRUCT_REGION] = OTF2_REGION_ROLE_IMPLICIT_BARRIER,
        [CONSTRUCT_BARRIER] = OTF2_REGION_ROLE_BARRIER,
        [CONSTRUCT_TASKWAIT] = OTF2_REGION_ROLE_TASK_WAIT,
        [CONSTRUCT_CRITICAL] = OTF2_REGION_ROLE_CRITICAL,
        [CONSTRUCT_LOCK] = OTF2_REGION_ROLE_WRAPPER,
        [CONSTRUCT_ORDERED] = OTF2_REGION_ROLE_ORDERED,
        [CONSTRUCT_ATOMIC] = OTF2_REGION_ROLE_ATOMIC,
    };
    const struct stage *stage = dictionary->archive->stage;
    const struct region_key key = dictionary->archive->regions.items[id].key;
    AUTO_FREE char *text = NULL;
    struct region region;
    if (key.kind == REGION_FUNCTION) {
        region = describe_function(stage->code, key.index);
    } else {
        TRY(stage_name_construct(stage, key.index, key.kind == REGION_WAIT, &text));
        const struct place *place = code_place(stage->code, stage_construct_step(stage, key.index));
        region = (struct region){.name = text,
                                 .file = place->file,
                                 .line = place->line,
                                 .role = key.kind == REGION_WAIT
                                             ? waits[stage->trace->constructs.items[key.index].kind]
                                             : OTF2_REGION_ROLE_PARALLEL,
                                 .paradigm = OTF2_PARADIGM_OPENMP};
    }

    OTF2_StringRef name, symbol, description, file;
    TRY(define_string(dictionary, &name, "%s", region.name));
    TRY(define_string(dictionary, &symbol, "%s", region.symbol ? region.symbol : region.name));
    TRY(define_string(dictionary, &description, "%s",
                      region.description ? region.description : ""));
    TRY(define_string(dictionary, &file, "%s", region.file ? region.file : ""));
    DEFINE(dictionary, Region, id, name, symbol, description, region.role, region.paradigm,
           OTF2_REGION_FLAG_NONE, file, region.line, 0);
    return NULL;
}

static struct error *define_code(struct dictionary *dictionary)
{
    const struct archive *archive = dictionary->archive;
    const struct code *code = archive->stage->code;
    for (uint32_t id = 0; id < archive->regions.count; id++)
        TRY(define_region(dictionary, id));

    AUTO(u32_vector) struct u32_vector lines = {0}; /* of each place, from 1 */
    TRY(u32_vector_resize(&lines, code->places.count));
    uint32_t count = 0;
    vector_for_each (context, &archive->contexts) {
        const uint32_t at = context->key.place;
        if (at == TRACE_NONE || lines.items[at])
            continue;
        OTF2_StringRef file;
        TRY(define_string(dictionary, &file, "%s", code->places.items[at].key.file));
        DEFINE(dictionary, SourceCodeLocation, count, file, code->places.items[at].key.line);
        lines.items[at] = ++count;
    }
    for (uint32_t id = 0; id < archive->contexts.count; id++) {
        const struct context_key *key = &archive->contexts.items[id].key;
        DEFINE(dictionary, CallingContext, id, key->region,
               key->place == TRACE_NONE ? OTF2_UNDEFINED_SOURCE_CODE_LOCATION
                                        : lines.items[key->place] - 1,
               key->parent);
    }
    return NULL;
}

static struct error *define_samples(struct dictionary *dictionary)
{
    static const char *const names[RANK_METRIC_COUNT] = {
        [RANK_USER] = "timer",
        [RANK_KERNEL] = "timer, in the kernel",
        [RANK_BLOCKED] = "look at a blocked thread",
    };
    for (uint32_t metric = 0; metric < RANK_METRIC_COUNT; metric++) {
        const uint64_t count = dictionary->archive->samples[metric].count;
        const uint64_t mean_us = count ? dictionary->archive->samples[metric].us / count : 0;
        OTF2_StringRef name;
        TRY(define_string(dictionary, &name, "%s", names[metric]));
        DEFINE(dictionary, InterruptGenerator, metric, name, OTF2_INTERRUPT_GENERATOR_MODE_TIME,
               OTF2_BASE_DECIMAL, -6, MAX(mean_us, 1));
    }
    return NULL;
}

static struct error *define_attributes(struct dictionary *dictionary)
{
    static const struct {
        const char *name, *description;
        OTF2_Type type;
    } attributes[] = {
        [ATTRIBUTE_SAMPLED_TIME] = {"sampled_us", "The time that a sample stands for",
                                    OTF2_TYPE_UINT32},
        [ATTRIBUTE_CALLS] = {"calls", "Tests in a row that found nothing", OTF2_TYPE_UINT32},
        [ATTRIBUTE_CLIPPED] = {"clipped", "It reaches beyond the selected time", OTF2_TYPE_UINT8},
    };
    for (uint32_t id = 0; id < COUNT_OF(attributes); id++) {
        OTF2_StringRef name, description;
        TRY(define_string(dictionary, &name, "%s", attributes[id].name));
        TRY(define_string(dictionary, &description, "%s", attributes[id].description));
        DEFINE(dictionary, Attribute, id, name, description, attributes[id].type);
    }
    return NULL;
}

/* Not an instance with the process as its scope, on which ViTE crashes. */
static struct error *define_memory(struct dictionary *dictionary)
{
    const struct otf2_locations *locations = &dictionary->archive->locations;
    const OTF2_MetricMemberRef member = 0;
    OTF2_StringRef name, description, unit;
    TRY(define_string(dictionary, &name, "Resident memory"));
    TRY(define_string(dictionary, &description, "The highest since the value before"));
    TRY(define_string(dictionary, &unit, "Bytes"));
    DEFINE(dictionary, MetricMember, member, name, description, OTF2_METRIC_TYPE_OTHER,
           OTF2_METRIC_ABSOLUTE_LAST, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, unit);
    DEFINE(dictionary, MetricClass, MEMORY_METRIC, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
           OTF2_RECORDER_KIND_CPU);
    for (uint32_t at = 0, seat = 0; at < locations->count; at++) {
        if (locations->items[at].seat != seat)
            continue;
        DEFINE(dictionary, MetricClassRecorder, MEMORY_METRIC, at);
        seat++;
    }
    return NULL;
}

/* Readers open a file of local definitions for each location, even an empty one. */
static struct error *write_local_definitions(struct archive *archive)
{
    TRY_OTF2(archive, OTF2_Archive_OpenDefFiles(archive->otf2));
    for (size_t at = 0; at < archive->locations.count; at++) {
        OTF2_DefWriter *writer = OTF2_Archive_GetDefWriter(archive->otf2, at);
        TRY_OTF2(archive,
                 writer ? OTF2_Archive_CloseDefWriter(archive->otf2, writer) : OTF2_ERROR_INVALID);
    }
    return archive_check(archive, OTF2_Archive_CloseDefFiles(archive->otf2));
}

struct error *archive_write_definitions(struct archive *archive)
{
    const struct stage *stage = archive->stage;
    TRY(write_local_definitions(archive));
    AUTO(dictionary) struct dictionary dictionary = {.archive = archive};
    dictionary.writer = OTF2_Archive_GetGlobalDefWriter(archive->otf2);
    TRY_OTF2(archive, dictionary.writer ? OTF2_SUCCESS : OTF2_ERROR_INVALID);

    const uint64_t length = subtract_or_zero(archive->last_time, stage->from) + 1;
    DEFINE(&dictionary, ClockProperties, SECOND, stage->from,
           length SINCE_3(stage->trace->started_unix_ns + stage->from));
    OTF2_StringRef empty, mpi, openmp;
    TRY(define_string(&dictionary, &empty, "%s", ""));
    TRY(define_string(&dictionary, &mpi, "MPI"));
    TRY(define_string(&dictionary, &openmp, "OpenMP"));
    DEFINE(&dictionary, Paradigm, OTF2_PARADIGM_MPI, mpi, OTF2_PARADIGM_CLASS_PROCESS);
    DEFINE(&dictionary, Paradigm, OTF2_PARADIGM_OPENMP, openmp,
           OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
    TRY(define_system(&dictionary));
    TRY(define_code(&dictionary));
    TRY(define_samples(&dictionary));
    TRY(define_attributes(&dictionary));
    return define_memory(&dictionary);
}
