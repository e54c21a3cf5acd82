#include "analysis/analysis.h"

#include "analysis/waiting.h"

void question_direct(const struct question *question, struct waiting *waiting, bool is_summary)
{
    waiting->shared = question->waiting;
    waiting->trace_use = question->no_trace ? TRACE_UNUSED
                         : is_summary       ? TRACE_USED_IF_QUICK
                                            : TRACE_USED;
}

struct needs view_needs_of(const struct view *view, const struct launch *launch, bool no_trace)
{
    struct needs needs = view_needs(view);
    needs.timeline |= view->meetings && launch->traced.count && !no_trace;
    return needs;
}

struct error *analysis_init(struct analysis *analysis, const struct view *view,
                            struct question question)
{
    *analysis = (struct analysis){.view = view, .question = question, .figures = view->figures};
    analysis->state = calloc(1, view->state_size);
    return analysis->state ? NULL : error_no_memory();
}

void analysis_deinit(struct analysis *analysis)
{
    if (analysis->state && analysis->view->deinit)
        analysis->view->deinit(analysis->state);
    free(analysis->state);
    readings_deinit(&analysis->readings);
    *analysis = (struct analysis){0};
}

struct error *analysis_add(struct analysis *analysis, const struct slice *slice)
{
    analysis->whole.ranks++;
    analysis->whole.thread_s += slice->thread_s;
    analysis->whole.mpi_runqueue_s += slice->mpi_runqueue_s;
    analysis->whole.probed |= slice->rank.mpi.probe == RANK_PROBE_COUNTED;
    analysis->whole.sampled |= slice->sampled;
    TRY(readings_add(&analysis->readings, &slice->readings));
    return analysis->view->add(analysis, slice);
}

struct error *analysis_tabulate(struct analysis *analysis, struct table *table)
{
    const struct view *view = analysis->view;
    table->columns = view->columns;
    table->caption = view->caption;
    table->ranks = analysis->whole.ranks;
    TRY(code_label(&analysis->question.profile->code));
    if (analysis->figures == FIGURES_EXACT || analysis->figures == FIGURES_SAMPLED)
        TRY(figures_add_columns(table, &analysis->question.profile->measures, &analysis->readings,
                                analysis->figures));
    TRY(view->tabulate(analysis, table));
    return view->order ? table_sort(table, column_find(view->columns, view->order)) : NULL;
}

struct function_cells function_cells(const struct code *code, uint32_t index)
{
    const struct function *function = code_function(code, index);
    const struct module *module = code_module(code, index);
    struct function_cells cells = {.name = function->name, .label = function->label};
    if (module) {
        cells.module = module->name;
        cells.module_path = module->symbols->path;
        cells.symbol = function->symbol ? function->symbol->symbol : function->name;
    }
    return cells;
}
