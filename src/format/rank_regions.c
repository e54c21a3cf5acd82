#include "format/rank_regions.h"

void rank_regions_deinit(struct rank_regions *regions)
{
    vector_for_each (region, &regions->list)
        free(region->name);
    rank_region_list_deinit(&regions->list);
    rank_contexts_deinit(&regions->contexts);
    u32_vector_deinit(&regions->node_contexts);
    rank_region_totals_deinit(&regions->totals);
    rank_region_call_list_deinit(&regions->calls);
    rank_region_openmp_list_deinit(&regions->openmp);
    *regions = (struct rank_regions){0};
}
