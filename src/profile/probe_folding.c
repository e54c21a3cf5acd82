#include "profile/probe_folding.h"

static const struct symbol_function heap = {.name = "[rankprof heap probe]"},
                                    io = {.name = "[rankprof I/O probe]"},
                                    regions = {.name = "[rankprof region probe]"};

const struct symbol_function *probe_stand_in(const struct module *module,
                                             const struct symbol_function *symbol)
{
    if (!module->probe)
        return NULL;
    if (text_starts_with(module->symbols->name, "librankprof-heap"))
        return &heap;
    if (text_starts_with(module->symbols->name, "librankprof-io"))
        return &io;
    return strcmp(symbol->name, "rankprof_region_call") ? NULL : &regions;
}

bool probe_is_counting(const struct code *code, uint32_t path)
{
    const struct symbol_function *symbol = code_path_function(code, path)->symbol;
    return symbol == &heap || symbol == &io;
}

bool probe_absorbs(const struct code *code, uint32_t path, uint32_t place)
{
    if (!probe_is_counting(code, path))
        return code_path_function(code, path)->symbol == &regions;
    /* The probes make their own system calls that way, and pass none of the program's on to it. */
    const uint32_t function = code->places.items[place].key.function;
    const struct module *inner = code_module(code, function);
    return inner && (inner->probe || !strcmp(code_function(code, function)->name, "syscall"));
}
