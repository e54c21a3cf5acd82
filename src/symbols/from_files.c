/* The answer for an address, from a module's DWARF and symbols. */
#include <dwarf.h>

#include "base/scope.h"
#include "symbols/module.h"

static struct error *add_steps(struct module *module, struct unit *unit, uint64_t address,
                               struct answer *answer)
{
    struct answer_step step = {0};
    const struct scope *scope = NULL;
    if (unit) {
        const struct line_row *row = line_table_find(&unit->lines, address);
        if (row) {
            TRY(units_path(&module->units, unit->root.cu, row->file, &step.file));
            step.line = row->line;
        }
        /* An assembler describes each alias as a function; the symbol table picks the best. */
        if (dwarf_srclang(&unit->root) != DW_LANG_Mips_Assembler) {
            answer->compiler = entry_text(&unit->root, DW_AT_producer);
            scope = unit_scope_at(unit, address);
        }
    }

    for (; scope; scope = unit_scope_parent(unit, scope)) {
        Dwarf_Die entry = unit_scope_entry(unit, scope);
        TRY(function_from_dwarf(module, entry, address, &step.function));
        if (dwarf_tag(&entry) != DW_TAG_inlined_subroutine)
            break;
        if (step.function)
            TRY(answer_steps_push(&answer->steps, step));
        step.function = NULL;
        TRY(units_entry_path(&module->units, &entry, DW_AT_call_file, &step.file));
        step.line = (uint32_t)entry_number(&entry, DW_AT_call_line);
    }
    if (!step.function)
        TRY(function_from_symbols(module, address, &step.function));
    return answer_steps_push(&answer->steps, step);
}

struct error *answer_from_files(struct module *module, const char *archive, uint64_t address,
                                struct answer *answer)
{
    if (!module->opened) {
        module->opened = true;
        TRY(module_open(module, archive));
    }
    answer->steps.count = 0;
    answer->compiler = NULL;
    struct unit *unit;
    TRY(units_find(&module->units, address, &unit));
    TRY(add_steps(module, unit, address, answer));
    if (unit)
        TRY(module_check_units(module, &unit->problem));
    answer->problem = module->problem || !unit ? module->problem : unit->problem;
    return NULL;
}
