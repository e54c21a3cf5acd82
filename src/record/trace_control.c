#include "record/trace_control.h"

#include <unistd.h>

void trace_control_start(struct trace_control *control, const struct trace_filter *filter,
                         bool sees_mpi)
{
    control->recorder = getpid();
    control->wants_openmp = filter->wants_openmp;
    for (size_t i = 0; i < MAX_FUNCTIONS; i++) {
        control->wants_function[i] = filter->wants_function[i];
        control->wants_mpi |= sees_mpi && filter->wants_function[i];
    }
}

void trace_control_stop(struct trace_control *control)
{
    uint32_t goes_on = TRACE_GOES_ON;
    atomic_compare_exchange_strong(&control->stop, &goes_on, TRACE_STOP_RECORDER);
}
