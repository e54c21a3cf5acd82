#include "symbols/module.h"

struct error *function_from_dwarf(struct module *module, struct unit *unit,
                                  const struct scope *scope, struct symbol_function **function)
{
    (void)module, (void)unit, (void)scope;
    *function = NULL;
    return NULL;
}
