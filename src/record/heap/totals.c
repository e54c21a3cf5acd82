#include "record/heap/totals.h"

struct error *heap_totals_begin(struct recording *recording, const struct preload *preload)
{
    (void)recording, (void)preload;
    return NULL;
}

void heap_totals_end(struct recording *recording)
{
    (void)recording;
}

struct error *heap_totals_catch_up(struct recording *recording)
{
    (void)recording;
    return NULL;
}

struct error *heap_totals_settle(struct recording *recording)
{
    (void)recording;
    return NULL;
}
