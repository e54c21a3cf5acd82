/* What the readers of a rank rely on without looking. */
#include "fill.h"
#include "fill_heap.h"
#include "ranks.h"

static bool meetings_are_sound(const struct rank *rank)
{
    const struct rank_meetings *all = &rank->meetings;
    bool sound = all->beats_per_ks || !(all->stretches.count || all->list.count);
    size_t steps = 0;
    vector_for_each (row, &all->stretches)
        sound &= row->thread < rank->threads.count && row->site < rank->mpi.sites.count;
    vector_for_each (hit, &all->hits)
        sound &= hit->stretches < all->stretches.count && hit->node < rank->nodes.count &&
                 hit->metric < RANK_METRIC_COUNT;
    vector_for_each (meeting, &all->list) {
        sound &= meeting->thread < rank->threads.count && meeting->site < rank->mpi.sites.count;
        sound &= meeting->size_class < SIZE_CLASS_COUNT;
        sound &=
            meeting->steps_after_start <= meeting->steps && meeting->steps <= MEETING_MAX_STEPS;
        steps += meeting->steps;
    }
    vector_for_each (step, &all->steps)
        sound &= step->stretches < all->stretches.count;
    return sound && steps == all->steps.count;
}

static bool openmp_is_sound(const struct rank *rank)
{
    const struct rank_constructs *list = &rank->openmp.constructs;
    bool sound = rank->openmp.probe < RANK_OPENMP_PROBE_COUNT;
    sound &= !rank->openmp.probe || rank->openmp.detail;
    for (size_t i = 0; i < list->count; i++) {
        const struct rank_construct *construct = &list->items[i];
        sound &= construct->kind < CONSTRUCT_KIND_COUNT;
        sound &= construct->frame < rank->frames.count && construct->body < rank->frames.count;
        sound &= construct->region <= i && list->items[construct->region].kind == CONSTRUCT_REGION;
        sound &= (construct->kind == CONSTRUCT_REGION) == (construct->region == i);
    }
    vector_for_each (total, &rank->openmp.others)
        sound &= total->construct < list->count;
    vector_for_each (thread, &rank->threads) {
        vector_for_each (total, &thread->openmp.totals)
            sound &= total->construct < list->count;
        vector_for_each (tag, &thread->openmp.tags) {
            sound &= tag->node < rank->nodes.count && tag->metric < RANK_METRIC_COUNT;
            sound &= tag->state < OPENMP_STATE_COUNT && tag->lateness < LATENESS_COUNT;
            sound &= openmp_state_is_timed(tag->state) ? tag->construct < list->count
                                                       : tag->construct == RANK_NO_CONSTRUCT;
            sound &= tag->barrier < list->count || tag->barrier == RANK_NO_CONSTRUCT;
        }
    }
    return sound;
}

bool rank_is_sound(const struct rank *rank)
{
    bool sound = rank->frames.count && rank->nodes.count;
    vector_for_each (module, &rank->modules)
        sound &= module->path && module->id && !strpbrk(module->id, "/.");
    for (size_t i = 1; i < rank->frames.count; i++)
        sound &= rank->frames.items[i].module < rank->modules.count;
    for (size_t i = 1; i < rank->nodes.count; i++)
        sound &= rank->nodes.items[i].parent < i && rank->nodes.items[i].frame < rank->frames.count;
    vector_for_each (thread, &rank->threads) {
        sound &= thread->name && thread->program && thread->cpus;
        sound &= thread->start_ns <= thread->end_ns;
        vector_for_each (weight, &thread->weights)
            sound &= weight->node < rank->nodes.count && weight->metric < RANK_METRIC_COUNT;
        vector_for_each (moment, &thread->moments)
            sound &= moment->node < rank->nodes.count && moment->metric < RANK_METRIC_COUNT;
        sound &= thread->counts.count == rank->counters.count;
        vector_for_each (hit, &thread->hits)
            sound &= hit->node < rank->nodes.count && hit->counter < rank->counters.count;
        vector_for_each (row, &thread->mpi.calls)
            sound &= row->site < rank->mpi.sites.count;
        vector_for_each (row, &thread->mpi.sizes)
            sound &= row->kind < TRAFFIC_KIND_COUNT && row->key >= 0 && row->key < SIZE_CLASS_COUNT;
        const struct rank_position *position = &thread->mpi.position;
        sound &= position->node < rank->nodes.count &&
                 (!position->whereabouts || position->site < rank->mpi.sites.count);
    }
    vector_for_each (site, &rank->mpi.sites)
        sound &= site->function && site->frame < rank->frames.count;
    vector_for_each (event, &rank->events) {
        sound &= event->name && event->role && event->problem;
        vector_for_each (term, &event->terms)
            sound &= term->counter < rank->counters.count;
    }
    return sound && meetings_are_sound(rank) && openmp_is_sound(rank) && io_is_sound(rank) &&
           heap_is_sound(rank) && regions_are_sound(rank);
}
