#include "record/regions/samples.h"

#include "record/regions/regions.h"

struct error *regions_add_path(struct recording *recording, const struct walk *walk,
                               uint32_t context, uint32_t *node)
{
    TRY(regions_number(recording, context, &context));
    return call_tree_add_in(&recording->tree, walk, context, node);
}
