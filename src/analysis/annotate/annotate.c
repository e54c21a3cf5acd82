/* Where in one function's source, or among its instructions, does the time go? */
#include <stdarg.h>

#include "analysis/annotate/study.h"
#include "base/scope.h"

static const struct column columns[] = {
    {"kind", NULL, CELL(TEXT, kind)},
    {"share", "share", CELL(SHARE, time.share)},
    {"share_error", NULL, CELL(SHARE, time.share_error)},
    {"time_s", NULL, CELL(SECONDS, time.seconds)},
    {NULL, "time", CELL(SECONDS, time.mean_s)},
    {"self_s", NULL, CELL(SECONDS, self_s)},
    {"library_s", NULL, CELL(SECONDS, library_s)},
    {"callee_s", NULL, CELL(SECONDS, callee_s)},
    {NULL, "calls", CELL(SECONDS_PER_RANK, callee_s), .hide_zeroes = true},
    {"min_s", NULL, CELL(SECONDS, time.min_s)},
    {"mean_s", NULL, CELL(SECONDS, time.mean_s)},
    {"max_s", NULL, CELL(SECONDS, time.max_s)},
    {"max_rank", NULL, CELL(ID, time.max_rank)},
    FIGURE_COLUMNS,
    {"file", NULL, CELL(PATH, file)},
    {"line", "line", CELL(ID, line)},
    {"text", "source", CELL(TEXT, text), .keep_whole = true, .show_unknown = true},
    {"function", NULL, CELL(TEXT, function)},
    {"module", NULL, CELL(TEXT, module)},
    {"depth", NULL, CELL(ID, depth)},
    {"address", NULL, CELL(TEXT, address)},
    {"loop", NULL, CELL(TEXT, loop)},
    {"vector_bits", NULL, CELL(COUNT, vector_bits)},
    {"flops", NULL, CELL(COUNT, flops)},
    {"memory_accesses", NULL, CELL(COUNT, accesses)},
    {"flops_per_access", NULL, CELL(REAL, flops_per_access)},
    {"remarks", NULL, CELL(TEXT, remarks)},
    {"skid_s", NULL, CELL(SECONDS, skid_s)},
    {"skid_file", NULL, CELL(PATH, skid_file)},
    {"skid_line", NULL, CELL(ID, skid_line)},
    {0},
};

static void study_deinit(struct study *study)
{
    vector_for_each (host, &study->hosts)
        steps_deinit(&host->steps);
    u32_vector_deinit(&study->by_time);
    hosts_deinit(&study->hosts);
    catalogue_deinit(&study->catalogue);
    rings_deinit(&study->rings);
    drafts_deinit(&study->drafts);
    brackets_deinit(&study->brackets);
}

struct error *study_note(struct study *study, const char **notes, const char *format, ...)
{
    AUTO_FREE char *text = NULL;
    va_list args;
    va_start(args, format);
    struct error *error = text_vset(&text, format, args);
    va_end(args);
    TRY(error);
    return table_print(study->table, notes, "%s%s%s", *notes ? *notes : "", *notes ? "\n" : "",
                       text);
}

struct error *study_add_draft(struct study *study, uint32_t spot, const struct spent *spent,
                              struct draft **draft)
{
    const struct spot_key *key = spot_key(study->sheet, spot);
    const struct spot *value = spot_at(study->sheet, spot);
    const struct spent *sums = spent ? spent : &(struct spent){0};
    struct row row = {
        .time = tally_cells(sums->time, &study->analysis->whole),
        .self_s = sums->self_s,
        .library_s = sums->library_s,
        .callee_s = sums->callee_s,
        .kind = "line",
        .file = key->file,
        .line = key->line ? (double)key->line : NAN,
        .depth = value->depth,
        .function = code_function(study->code, value->function)->name,
        .module = code_module(study->code, value->function)->name,
    };
    row.skid_s = row.skid_line = NAN;
    row.vector_bits = row.flops = row.accesses = row.flops_per_access = NAN;
    TRY(drafts_push(&study->drafts, (struct draft){row, spent, spot, NONE, NONE, false}));
    *draft = &study->drafts.items[study->drafts.count - 1];
    return NULL;
}

struct error *study_add_remarks(struct study *study, struct draft *draft)
{
    draft->row.remarks = spot_at(study->sheet, draft->spot)->remarks;
    for (const char *at = draft->row.remarks; at && *at; at += strspn(at, "\n")) {
        size_t length = strcspn(at, "\n");
        TRY(study_note(study, &draft->row.looks.under, "compiler: %.*s", (int)length, at));
        at += length;
    }
    return NULL;
}

static struct error *write_headline(struct study *study)
{
    const struct analysis *analysis = study->analysis;
    const struct sheet *sheet = study->sheet;
    struct table *table = study->table;
    const char *name = sheet->instances ? study->subjects->sheets.items[study->index].key.name
                                        : code_function(study->code, sheet->function)->name;
    const char *place = code_module(study->code, sheet->function)->name;
    double callee_s = 0;
    vector_for_each (spot, &sheet->spots)
        callee_s += spot->value.spent.callee_s;
    if (study->file)
        TRY(table_print(table, &place, "%s:%u", basename(study->file), study->first_line));
    TRY(table_print(table, &table->headline, "%s%s (%s): %.1f%% of the time", name,
                    sheet->instances ? ", all instances" : "", place,
                    100 * fmax(sheet->total_s - callee_s, 0) / analysis->whole.thread_s));
    if (callee_s >= 0.0005 * analysis->whole.thread_s)
        TRY(table_print(table, &table->headline, "%s, and %.1f%% in calls", table->headline,
                        100 * callee_s / analysis->whole.thread_s));
    const struct source_doubt *doubts = study->doubts.by_state;
    if (doubts[SOURCE_CHANGED].file)
        table->caption = "Seconds per rank. Source that changed since the build is left out";
    else if (doubts[SOURCE_NEWER].file)
        table->caption = "Seconds per rank. The source is newer than the build, and may not match";
    else if (callee_s > 0)
        table->caption = "Seconds per rank on each row and, apart, in the functions that it calls";
    return NULL;
}

static struct error *warn_of_no_lines(const struct study *study)
{
    const struct module *module = code_module(study->code, study->sheet->function);
    AUTO_FREE char *warning = NULL;
    /* A module's own problem is the better explanation, and is a warning already. */
    TRY(text_set(&warning, "no source lines for this function%s%s",
                 module->symbols->problem ? "" : ": compile with -g and do not strip",
                 study->analysis->question.with_asm || !study->hosts.count
                     ? ""
                     : "; --asm shows its instructions"));
    return quality_warn(&study->analysis->question.profile->quality, warning);
}

static struct error *tabulate(struct analysis *analysis, struct table *table)
{
    struct gathering *gathering = analysis->state;
    const struct question *question = &analysis->question;
    struct profile *profile = question->profile;
    AUTO(study)
    struct study study = {.analysis = analysis,
                          .code = &profile->code,
                          .subjects = &gathering->subjects,
                          .table = table};
    TRY(subjects_choose(study.subjects, analysis, &study.index));
    study.sheet = &study.subjects->sheets.items[study.index].value;
    TRY(study_code(&study));
    TRY(study_extent(&study));
    TRY(study_loops(&study));
    study_skid(&study);
    TRY(study_remarks(&study));
    TRY(question->with_asm && study.hosts.count ? study_draft_instructions(&study)
                                                : study_draft_lines(&study));
    if (question->at_a_glance)
        TRY(study_leave_out_cold(&study));
    study_draw_brackets(&study);
    if (study.ratios)
        TRY(study_note(&study, &table->note,
                       "A loop's flops and memory accesses are those of one turn of its code."));

    table->listing = true;
    vector_for_each (draft, &study.drafts) {
        TRY(table_add(table, &draft->row, sizeof draft->row, 0));
        TRY(portion_add_figures(draft->spent ? &draft->spent->portion : &(struct portion){0},
                                study.sheet->function, &gathering->coverage, analysis, table));
    }
    TRY(write_headline(&study));
    TRY(coverage_warn(&gathering->coverage, profile));
    return study.file ? source_doubts_warn(&study.doubts, &profile->quality)
                      : warn_of_no_lines(&study);
}

static struct error *add(struct analysis *analysis, const struct slice *slice)
{
    return gathering_add(analysis->state, analysis, slice);
}

static void deinit(void *state)
{
    gathering_deinit(state);
}

const struct view annotate_view = {
    .columns = columns,
    .caption = "Seconds per rank on each row",
    .addresses = true,
    .figures = FIGURES_SAMPLED,
    .state_size = sizeof(struct gathering),
    .add = add,
    .tabulate = tabulate,
    .deinit = deinit,
};
