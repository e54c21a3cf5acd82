/* Finds the machine code that holds the function, and which line each instruction is of. */
#include "analysis/annotate/study.h"
#include "base/scope.h"

/* A small function can be inlined in thousands. */
#define MOST_HOSTS 64
#define MOST_CODE (4 * MIB)

static int compare_stations(const void *left, const void *right, void *context)
{
    const struct stations_entry *stations = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order =
        COMPARE(spent_seconds(&stations[b].value.spent), spent_seconds(&stations[a].value.spent));
    return order ? order : COMPARE(a, b);
}

static struct symbol_module *module_at(const struct code *code, uint64_t module)
{
    return code->modules.items[module].value.symbols;
}

/* Keeps those of the stations that lie in the hottest routines. */
static struct error *request(struct study *study, struct u32_vector *order)
{
    const struct code *code = study->code;
    const struct stations *stations = &study->sheet->stations;
    for (uint32_t i = 0; i < stations->count; i++)
        if (stations->items[i].key.site != NO_SITE)
            TRY(u32_vector_push(order, i));
    if (order->count)
        qsort_r(order->items, order->count, sizeof *order->items, compare_stations,
                stations->items);
    size_t kept = 0;
    for (size_t routines = 0, total = 0, bytes;
         kept < order->count && routines < MOST_HOSTS && total < MOST_CODE; kept++) {
        struct site_key at = code->sites.items[stations->items[order->items[kept]].key.site].key;
        TRY(disassembler_request(code->disassembler, module_at(code, at.module), at.address,
                                 &bytes));
        routines += bytes > 0;
        total += bytes;
    }
    order->count = kept;
    return NULL;
}

static struct error *find_spot(struct study *study, const struct host *host, struct step *step)
{
    const struct code *code = study->code;
    const char *wanted = study->analysis->question.argument;
    struct site site = code->sites.items[step->site].value;
    const uint32_t *places = &code->site_places.items[site.first];
    uint32_t sheet, place;
    for (uint32_t i = site.count; i > 0; i--) {
        TRY(subjects_find(study->subjects, code, wanted, places[i - 1], &sheet));
        if (sheet != study->index)
            continue;
        study->sheet = &study->subjects->sheets.items[sheet].value;
        return sheet_spot(study->sheet, code, places + i - 1, site.count - i + 1, &step->spot,
                          &place);
    }
    /* Meeting other functions can have moved it. */
    study->sheet = &study->subjects->sheets.items[study->index].value;
    /* Padding can lie outside the debug information. */
    bool padding = host->routine->operations.items[step - host->steps.items].work == WORK_PADDING;
    step->spot = padding && step > host->steps.items ? step[-1].spot : NONE;
    return NULL;
}

static struct error *add_host(struct study *study, const struct routine *routine, uint32_t site)
{
    struct code *code = study->code;
    vector_for_each (host, &study->hosts)
        if (host->routine == routine)
            return NULL;
    uint32_t outermost = code->site_places.items[code->sites.items[site].value.first];
    TRY(hosts_push(&study->hosts, (struct host){routine,
                                                (uint32_t)code->sites.items[site].key.module,
                                                code->places.items[outermost].key.function,
                                                {0}}));
    struct host *host = &study->hosts.items[study->hosts.count - 1];
    const struct instructions *instructions = &routine->listing->instructions;
    TRY(steps_resize(&host->steps, instructions->count));
    for (size_t i = 0; i < instructions->count; i++) {
        struct step *step = &host->steps.items[i];
        step->station = NONE;
        TRY(code_add_site(code, host->module, instructions->items[i].address, &step->site));
        TRY(find_spot(study, host, step));
    }
    return NULL;
}

static void place_station(struct study *study, uint32_t index)
{
    struct stations_entry *station = &study->sheet->stations.items[index];
    if (station->key.site == NO_SITE)
        return;
    struct site_key at = study->code->sites.items[station->key.site].key;
    vector_for_each (host, &study->hosts) {
        const struct listing *listing = host->routine->listing;
        if (host->module != at.module || at.address < listing->start || at.address >= listing->end)
            continue;
        struct step *step = &host->steps.items[listing_index(listing, at.address)];
        station->value.listed = true;
        step->station = index;
        step->spot = station->value.spot;
        return;
    }
}

struct error *study_code(struct study *study)
{
    struct code *code = study->code;
    const struct question *question = &study->analysis->question;
    AUTO_FREE char *warning = NULL;
    TRY(request(study, &study->by_time));
    vector_for_each (index, &study->by_time) {
        uint32_t site = study->sheet->stations.items[*index].key.site;
        struct site_key at = code->sites.items[site].key;
        const struct routine *routine;
        const char *problem;
        TRY(disassembler_find(code->disassembler, module_at(code, at.module), at.address, &routine,
                              &problem));
        if (routine)
            TRY(add_host(study, routine, site));
        else if (!warning)
            TRY(text_set(&warning, "no %s: %s",
                         question->with_asm ? "instructions" : "loops are marked", problem));
    }
    for (uint32_t i = 0; i < study->sheet->stations.count; i++)
        place_station(study, i);
    return warning ? quality_warn(&question->profile->quality, warning) : NULL;
}
