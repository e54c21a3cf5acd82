/* The rows of the function's instructions, in the order of their addresses, among their source. */
#include <inttypes.h>

#include "analysis/annotate/study.h"
#include "base/scope.h"

/* It has none of the time, which is on the instructions under it. */
static struct error *add_source(struct study *study, uint32_t spot, const struct spent *spent)
{
    const struct spot_key *key = spot_key(study->sheet, spot);
    struct draft *draft;
    TRY(study_add_draft(study, spot, spent, &draft));
    TRY(study_text(study, spot, &draft->row.text));
    struct looks *looks = &draft->row.looks;
    looks->aside = true;
    looks->lead = key->line ? "" : "(code without a line)";
    looks->foreign = key->outer != NONE || key->file != study->file;
    if (looks->foreign && key->line)
        TRY(table_print(study->table, &looks->lead, "> %s:%u  ", basename(key->file), key->line));
    return NULL;
}

static struct error *add_instruction(struct study *study, const struct host *host, uint32_t at,
                                     uint32_t source)
{
    const struct instruction *instruction = &host->routine->listing->instructions.items[at];
    const struct station *station = step_station(study, host->steps.items[at]);
    struct draft *draft;
    TRY(study_add_draft(study, host->steps.items[at].spot, station ? &station->spent : NULL,
                        &draft));
    struct row *row = &draft->row;
    draft->parent = source;
    row->kind = "instruction";
    row->text = instruction->text;
    row->looks.instruction = true;
    if (instruction->callee)
        TRY(table_print(study->table, &row->text, "%s <%s>", row->text, instruction->callee));
    TRY(table_print(study->table, &row->address, "0x%" PRIx64, instruction->address));
    TRY(table_print(study->table, &row->looks.lead, "  %" PRIx64 "  ", instruction->address));
    return station && station->skid_cause
               ? skid_describe(study, station, station->spent.time.seconds, draft)
               : NULL;
}

/* `rows` has each instruction's, or NONE. */
static struct error *mark_loop(struct study *study, const struct ring *ring,
                               const struct u32_vector *rows)
{
    const struct routine *routine = study->hosts.items[ring->host].routine;
    const struct loop *loop = ring->version->shape;
    struct bracket bracket = {NONE, 0, loop->innermost};
    for (uint32_t at = loop->first; at <= loop->last; at++) {
        if (rows->items[at] == NONE || !routine_in_loop(routine, at, ring->loop))
            continue;
        bracket.first = MIN(bracket.first, rows->items[at]);
        bracket.last = rows->items[at];
        TRY(ring_fill(study, ring, &study->drafts.items[rows->items[at]].row));
    }
    if (bracket.first == NONE)
        return NULL;
    if (bracket.first && study->drafts.items[bracket.first].parent == bracket.first - 1)
        bracket.first--;
    TRY(ring_describe(study, ring, ring->seconds,
                      &study->drafts.items[bracket.first].row.looks.above));
    return brackets_push(&study->brackets, bracket);
}

static struct error *add_host(struct study *study, const struct host *host)
{
    AUTO(u32_vector) struct u32_vector rows = {0};
    size_t first = study->drafts.count;
    uint32_t spot = NONE, source = NONE;
    TRY(u32_vector_resize(&rows, host->steps.count));
    for (uint32_t at = 0; at < host->steps.count; at++) {
        struct step step = host->steps.items[at];
        bool gap = at && rows.items[at - 1] == NONE && study->drafts.count > first;
        size_t next = study->drafts.count;
        rows.items[at] = NONE;
        if (step.spot == NONE)
            continue;
        uint32_t loop = host->routine->loop_of.items[at];
        bool opens = loop != NO_LOOP && host->routine->loops.items[loop].first == at;
        if ((step.spot != spot || opens) && study->file) {
            source = (uint32_t)study->drafts.count;
            TRY(add_source(study, spot = step.spot, NULL));
        }
        rows.items[at] = (uint32_t)study->drafts.count;
        TRY(add_instruction(study, host, at, source));
        study->drafts.items[next].row.looks.after_gap = gap;
    }
    if (study->drafts.count == first)
        return NULL;
    const struct function *function = code_function(study->code, host->function);
    study->drafts.items[first].pinned = true;
    if (study->hosts.count > 1 || host->function != study->sheet->function)
        TRY(study_note(study, &study->drafts.items[first].row.looks.above,
                       "in %s:", function->name));
    vector_for_each (ring, &study->rings)
        if (ring->hot && &study->hosts.items[ring->host] == host)
            TRY(mark_loop(study, ring, &rows));
    return NULL;
}

/* Once for each line: in a hot loop if it is in one. */
static struct error *add_remarks(struct study *study)
{
    for (int in_loop = 1; in_loop >= 0; in_loop--) {
        vector_for_each (draft, &study->drafts) {
            struct spot *spot = spot_at(study->sheet, draft->spot);
            bool last = draft + 1 == study->drafts.items + study->drafts.count;
            if (!draft->row.looks.aside || (in_loop && (last || !draft[1].row.loop)))
                continue;
            TRY(study_add_remarks(study, draft));
            spot->remarks = NULL;
        }
    }
    return NULL;
}

struct error *study_draft_instructions(struct study *study)
{
    vector_for_each (host, &study->hosts)
        TRY(add_host(study, host));
    size_t listed = study->drafts.count;
    vector_for_each (station, &study->sheet->stations)
        if (!station->value.listed)
            TRY(add_source(study, station->value.spot, &station->value.spent));
    if (study->drafts.count > listed) {
        study->drafts.items[listed].pinned = true;
        TRY(study_note(study, &study->drafts.items[listed].row.looks.above,
                       "in code that is not listed:"));
    }
    return add_remarks(study);
}
