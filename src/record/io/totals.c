#include "record/io/totals.h"

struct error *io_totals_begin(struct recording *recording, const struct preload *preload)
{
    (void)recording, (void)preload;
    return NULL;
}

void io_totals_end(struct recording *recording)
{
    (void)recording;
}

struct error *io_totals_catch_up(struct recording *recording)
{
    (void)recording;
    return NULL;
}

struct error *io_totals_settle(struct recording *recording)
{
    (void)recording;
    return NULL;
}
