#include "format/rank.h"

struct error *rank_init(struct rank *rank)
{
    TRY(rank_frames_resize(&rank->frames, 1));
    return rank_nodes_resize(&rank->nodes, 1);
}

static void rank_info_deinit(struct rank_info *info)
{
    free(info->host);
    free(info->machine);
    free(info->launcher);
    free(info->label);
    free(info->directory);
    free(info->cpus);
    text_list_deinit(&info->command);
    text_list_deinit(&info->environment);
    text_list_deinit(&info->notes);
}

void rank_thread_deinit(struct rank_thread *thread)
{
    free(thread->name);
    free(thread->program);
    free(thread->cpus);
    rank_weights_deinit(&thread->weights);
    rank_marks_deinit(&thread->marks);
    rank_moments_deinit(&thread->moments);
    rank_counts_deinit(&thread->counts);
    rank_hits_deinit(&thread->hits);
    rank_thread_mpi_deinit(&thread->mpi);
    rank_thread_openmp_deinit(&thread->openmp);
    *thread = (struct rank_thread){0};
}

void rank_event_list_deinit(struct rank_events *events)
{
    vector_for_each (event, events) {
        free(event->name);
        free(event->role);
        free(event->problem);
        rank_terms_deinit(&event->terms);
    }
    rank_events_deinit(events);
}

void rank_deinit(struct rank *rank)
{
    rank_info_deinit(&rank->info);
    vector_for_each (module, &rank->modules) {
        free(module->path);
        free(module->id);
    }
    rank_modules_deinit(&rank->modules);
    rank_frames_deinit(&rank->frames);
    rank_nodes_deinit(&rank->nodes);
    vector_for_each (thread, &rank->threads)
        rank_thread_deinit(thread);
    rank_threads_deinit(&rank->threads);
    rank_memory_deinit(&rank->memory);
    rank_event_list_deinit(&rank->events);
    vector_for_each (counter, &rank->counters)
        free(counter->name);
    rank_counters_deinit(&rank->counters);
    rank_mpi_deinit(&rank->mpi);
    rank_meetings_deinit(&rank->meetings);
    rank_openmp_deinit(&rank->openmp);
    rank_io_deinit(&rank->io);
    rank_heap_deinit(&rank->heap);
    rank_regions_deinit(&rank->regions);
    *rank = (struct rank){0};
}
