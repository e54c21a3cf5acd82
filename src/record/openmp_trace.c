#include "record/openmp_trace.h"

struct error *openmp_trace_take(struct recording *recording)
{
    (void)recording;
    return NULL;
}

struct error *openmp_trace_settle(struct recording *recording, uint64_t until)
{
    (void)recording, (void)until;
    return NULL;
}
