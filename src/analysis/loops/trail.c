#include "analysis/loops/trail.h"

#include "base/scope.h"

void trail_deinit(struct trail *trail)
{
    copies_deinit(&trail->copies);
    marks_deinit(&trail->marks);
}

struct error *trail_init(struct trail *trail, struct symbolizer *symbolizer,
                         struct symbol_module *module, const struct listing *listing)
{
    AUTO(symbol_places) struct symbol_places places = {0};
    vector_for_each (instruction, &listing->instructions) {
        struct mark mark = {.copy = NO_COPY};
        TRY(symbolizer_look_up(symbolizer, module, instruction->address, &places));
        vector_for_each (place, &places) {
            struct copies_entry *copy;
            TRY(copies_insert(&trail->copies, (struct copy){place->function, mark}, &copy));
            copy->value = (uint32_t)(place - places.items);
            mark = (struct mark){place->file, place->line, (uint32_t)(copy - trail->copies.items)};
        }
        TRY(marks_push(&trail->marks, mark));
    }
    return NULL;
}
