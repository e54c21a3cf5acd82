/* Puts the compiler's remarks at their lines. */
#include "remarks/remarks.h"
#include "analysis/annotate/study.h"
#include "base/scope.h"
#include "binary/binary.h"
#include "symbols/compilation.h"

#define MOST_UNITS 4
#define HOT_CALL 0.01 /* of the function */

struct tidings {
    const char *units[MOST_UNITS];
    size_t count;
    bool read, troubled;
};

/* The compiler's clones and regions are the symbol, a dot and more. */
static bool is_of(const char *compiled, const char *symbol)
{
    size_t length = strcspn(symbol, ".");
    return !strncmp(compiled, symbol, length) && (!compiled[length] || compiled[length] == '.');
}

/* A function that was inlined in several can have fared differently in each. */
static bool is_of_a_host(const struct study *study, const struct compiler_remark *remark,
                         size_t hottest)
{
    if (!remark->function || remark->function[0] == '.')
        return true;
    for (size_t i = 0; i < MIN(hottest, study->by_time.count); i++) {
        const struct stations_entry *station =
            &study->sheet->stations.items[study->by_time.items[i]];
        const struct code *code = study->code;
        uint32_t place = code->site_places.items[code->sites.items[station->key.site].value.first];
        const struct symbol_function *host =
            code_function(code, code->places.items[place].key.function)->symbol;
        if (!host->symbol || is_of(remark->function, host->symbol))
            return true;
        /* A constructor has two symbols for one body. */
        if (text_starts_with(host->symbol, "_Z") &&
            strlen(host->symbol) == strlen(remark->function) && strstr(host->symbol, "C1") &&
            strstr(remark->function, "C2"))
            return true;
    }
    return false;
}

/* Compilers also say that they did not vectorise the loops around the one that matters. */
static bool is_of_outer_loop(const struct study *study, struct spot_key key, bool vectorised)
{
    bool outer = false;
    vector_for_each (ring, &study->rings) {
        if (memcmp(&ring->first, &key, sizeof key) != 0)
            continue;
        const struct loop *loop = ring->version->shape;
        if (loop->innermost && !vectorised && pace_of(&loop->mix) != PACE_VECTOR)
            return false;
        outer |= !loop->innermost;
    }
    return outer;
}

/* The text of an internal procedure or a lambda, whose code has rows where it was inlined. */
static bool is_shown_inlined(const struct study *study, const struct spots_entry *spot)
{
    if (spot->key.outer != NONE || spent_seconds(&spot->value.spent) > 0)
        return false;
    vector_for_each (other, &study->sheet->spots)
        if (other->key.outer != NONE && other->key.file == spot->key.file &&
            other->key.line == spot->key.line)
            return true;
    return false;
}

static bool is_news(const struct study *study, const struct spots_entry *spot,
                    const struct compiler_remark *remark)
{
    const char *known = spot->value.remarks ? spot->value.remarks : "";
    bool vectorised = text_starts_with(known, "vectorised");
    if (strstr(known, remark->text) || is_shown_inlined(study, spot))
        return false;
    if (remark->kind == REMARK_NOT_INLINED)
        return spot->value.spent.callee_s >= HOT_CALL * study->sheet->total_s;
    if (remark->kind == REMARK_NOT_VECTORISED)
        return !is_of_outer_loop(study, spot->key, vectorised);
    /* The second is for the loop's remainder. */
    return !vectorised;
}

static struct error *attach(struct study *study, struct spots_entry *spot,
                            const struct compiler_remark *remark)
{
    const char *text;
    TRY(study_text(study, (uint32_t)(spot - study->sheet->spots.items), &text));
    /* An OpenMP loop can always be counted. This one is gcc's own, which retries an atomic. */
    if (text && (strstr(text, "pragma omp") || strcasestr(text, "$omp")) &&
        strstr(remark->text, "number of iterations"))
        return NULL;
    return study_note(study, &spot->value.remarks, "%s", remark->text);
}

static struct error *apply(struct study *study, const struct record *record, const char *folder,
                           enum remark_kind kind, size_t hottest)
{
    vector_for_each (entry, &record->remarks) {
        const struct compiler_remark *remark = &entry->key;
        if (remark->kind != kind)
            continue;
        vector_for_each (spot, &study->sheet->spots)
            if (spot->key.line == remark->line && spot->key.file &&
                remark_is_in(remark, folder, spot->key.file) && is_news(study, spot, remark) &&
                is_of_a_host(study, remark, hottest))
                TRY(attach(study, spot, remark));
    }
    return NULL;
}

static struct error *find_witness(const struct study *study, const char *source,
                                  struct record_witness *witness)
{
    vector_for_each (host, &study->hosts) {
        const struct function *function = code_function(study->code, host->function);
        const struct listing *listing = host->routine->listing;
        struct symbol_unit unit;
        TRY(symbolizer_unit(study->code->modules.items[host->module].value.symbols, listing->start,
                            &unit));
        /* All regions of a function go by one symbol here. */
        if (unit.source != source || strstr(function->name, SYMBOL_REGION_SUFFIX))
            continue;
        witness->symbol = function->symbol->symbol;
        vector_for_each (operation, &host->routine->operations)
            witness->instructions += operation->work != WORK_PADDING;
        break;
    }
    return NULL;
}

static struct error *read_unit(struct study *study, const struct module *module,
                               struct symbol_unit unit, struct tidings *tidings)
{
    const struct question *question = &study->analysis->question;
    struct sources *sources = question->sources;
    struct record_query query = {.source = unit.source,
                                 .folder = unit.folder,
                                 .compiler = unit.compiler,
                                 .binary = module->symbols->path,
                                 .built_unix_ns = module->built_unix_ns,
                                 .folders = sources->folders};
    const struct source_file *file;
    TRY(sources_find(sources, unit.source, &file));
    if (source_file_state(file, module->built_unix_ns) == SOURCE_SOUND && !file->moved)
        query.edited_unix_ns = file->modified_unix_ns;
    TRY(find_witness(study, unit.source, &query.witness));

    AUTO(record) struct record record = {0};
    AUTO_FREE char *warning = NULL;
    TRY(record_find(&query, &sources->consulted, &record));
    /* A line keeps its first width, and its loop's note is of the hottest instance. */
    TRY(apply(study, &record, unit.folder, REMARK_VECTORISED, 1));
    TRY(apply(study, &record, unit.folder, REMARK_VECTORISED, SIZE_MAX));
    TRY(apply(study, &record, unit.folder, REMARK_NOT_VECTORISED, SIZE_MAX));
    TRY(apply(study, &record, unit.folder, REMARK_NOT_INLINED, SIZE_MAX));
    tidings->read |= record.path != NULL;
    tidings->troubled |= record.problem != NULL;
    if (record.problem)
        TRY(text_set(&warning, "no compiler's remarks: %s", record.problem));
    else if (record.vouched && record.path)
        TRY(text_set(&warning, "%s: newer than the build, so its remarks may not be of what ran",
                     basename(record.path)));
    return warning ? quality_warn(&question->profile->quality, warning) : NULL;
}

static struct error *visit_unit(struct study *study, uint32_t site, struct tidings *tidings)
{
    struct site_key at = study->code->sites.items[site].key;
    const struct module *module = &study->code->modules.items[at.module].value;
    struct symbol_unit unit;
    TRY(symbolizer_unit(module->symbols, at.address, &unit));
    for (size_t i = 0; i < tidings->count; i++)
        if (tidings->units[i] == unit.source)
            return NULL;
    if (!unit.source || !unit.folder || !unit.compiler || tidings->count == MOST_UNITS)
        return NULL;
    tidings->units[tidings->count++] = unit.source;
    return read_unit(study, module, unit, tidings);
}

struct error *study_remarks(struct study *study)
{
    struct tidings tidings = {0};
    if (!study->file)
        return NULL;
    if (study->analysis->question.sources->pack) {
        study->table->note = "A packed profile holds no compiler's remarks.";
        return NULL;
    }
    vector_for_each (station, &study->by_time)
        TRY(visit_unit(study, study->sheet->stations.items[*station].key.site, &tidings));
    const struct module *module = code_module(study->code, study->sheet->function);
    if (!tidings.read && !tidings.troubled && !binary_path_is_system(module->symbols->path))
        study->table->note = "Compile with " REMARKS_FLAG " to see why loops are not vectorised.";
    return NULL;
}
