#include "output/folded.h"

#include <math.h>

#include "base/scope.h"
#include "output/printable.h"

struct error *folded_print(FILE *out, const struct table *stacks, const uint32_t *rank)
{
    const struct column *function = column_find(stacks->columns, "function");
    const struct column *self = column_find(stacks->columns, "self_s");
    AUTO(text_list) struct text_vector names = {0}; /* by depth */
    for (size_t row = 0; row < stacks->rows.count; row++) {
        size_t depth = stacks->rows.items[row].depth;
        TRY(text_vector_resize(&names, MAX(names.count, depth + 1)));
        TRY(printable_line(table_text(stacks, row, function), &names.items[depth]));
        for (char *at = names.items[depth]; (at = strchr(at, ';'));)
            *at = ':';

        double microseconds = round(1e6 * table_number(stacks, row, self));
        if (microseconds < 1)
            continue;
        if (rank)
            fprintf(out, "rank %u;", *rank);
        for (size_t i = 0; i < depth; i++)
            fprintf(out, "%s;", names.items[i]);
        fprintf(out, "%s %.0f\n", names.items[depth], microseconds);
    }
    return NULL;
}
