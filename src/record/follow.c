#include "record/follow.h"

#include <limits.h>

#include "base/scope.h"
#include "record/thread.h"

/* A program can start threads faster than we attach to them; the rings must not wait for that. */
#define MAX_ROUNDS 4

struct process *follow_process(const struct recording *recording, pid_t pid)
{
    vector_for_each (process, &recording->processes)
        if ((*process)->pid == pid)
            return *process;
    return NULL;
}

static struct error *process_add(struct recording *recording, pid_t pid, pid_t parent,
                                 struct process **process)
{
    TRY(process_vector_reserve(&recording->processes, recording->processes.count + 1));
    if (!(*process = calloc(1, sizeof **process)))
        return error_no_memory();
    **process = (struct process){.pid = pid, .parent = parent, .missed_maps = true};
    recording->processes.items[recording->processes.count++] = *process;
    return NULL;
}

static void process_free(struct process *process)
{
    free(process->program);
    address_space_deinit(&process->space);
    u32_vector_deinit(&process->free_lanes);
    free(process);
}

struct error *follow_program(struct recording *recording, pid_t pid)
{
    struct process *process;
    TRY(process_add(recording, pid, 0, &process));
    process->missed_maps = false;
    TRY(thread_begin(recording, process, pid, 0));
    if (!recording->threads.count)
        return error_new("cannot read /proc/%d; is /proc mounted?", pid);
    thread_attach(recording, recording->threads.items[0], true);
    return NULL;
}

struct error *follow_started(struct recording *recording, struct process *parent, pid_t pid,
                             pid_t tid, uint64_t time_ns)
{
    vector_for_each (thread, &recording->threads)
        if ((*thread)->tid == tid)
            return NULL;
    struct process *process = follow_process(recording, pid);
    if (!process)
        TRY(process_add(recording, pid, parent->pid, &process));
    /* Then the id belongs to a thread that we know, in the middle of its exec. */
    if (tid == pid && process->leader_ended)
        return NULL;
    return thread_begin(recording, process, tid, time_ns);
}

static struct error *find_children(struct recording *recording, struct process *process, pid_t tid)
{
    AUTO(u32_vector) struct u32_vector pids = {0};
    TRY(procfs_children(process->pid, tid, &pids));
    vector_for_each (pid, &pids)
        TRY(follow_started(recording, process, (pid_t)*pid, (pid_t)*pid, THREAD_START_UNKNOWN));
    return NULL;
}

static struct error *find_threads(struct recording *recording, struct process *process)
{
    AUTO(u32_vector) struct u32_vector tids = {0};
    TRY(procfs_threads(process->pid, &tids));
    vector_for_each (tid, &tids) {
        TRY(follow_started(recording, process, process->pid, (pid_t)*tid, THREAD_START_UNKNOWN));
        if (process->missed_children)
            TRY(find_children(recording, process, (pid_t)*tid));
    }
    process->missed_threads = process->missed_children = false;
    return NULL;
}

static struct error *find_program(struct process *process)
{
    char link[64], path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", process->pid);
    ssize_t length = readlink(link, path, sizeof path - 1);
    if (length <= 0)
        return NULL;
    path[length] = 0;
    /* A replaced program's path gains " (deleted)". */
    if (process->program && text_starts_with(path, process->program) &&
        (!path[strlen(process->program)] || path[strlen(process->program)] == ' '))
        return NULL;
    process->missed_maps = true;
    return text_set(&process->program, "%s", path);
}

static struct error *find_maps(struct recording *recording, struct process *process)
{
    TRY(find_program(process));
    process->missed_maps = process->suspect_maps = false;
    if (!recording->sampling.period_ns)
        return NULL;
    return address_space_reload(&process->space, &recording->modules, process->pid);
}

static struct error *attach_all(struct recording *recording)
{
    /* Old threads come first, so their rings shrink before new ones need the room. */
    budget_admit(&recording->budget, recording->threads.count);
    for (size_t i = 0, count = recording->threads.count; i < count; i++) {
        struct thread *thread = recording->threads.items[i];
        thread_attach(recording, thread, false);
        if (!thread->missed_news)
            continue;
        thread->missed_news = false;
        TRY(find_program(thread->process));
        TRY(find_children(recording, thread->process, thread->tid));
    }
    return NULL;
}

static void release_threads(struct recording *recording)
{
    size_t kept = 0;
    vector_for_each (thread, &recording->threads) {
        if ((*thread)->ended)
            thread_end(recording, *thread);
        else
            recording->threads.items[kept++] = *thread;
    }
    recording->threads.count = kept;
}

static void release_processes(struct recording *recording)
{
    size_t kept = 0;
    vector_for_each (process, &recording->processes) {
        if ((*process)->threads)
            recording->processes.items[kept++] = *process;
        else
            process_free(*process);
    }
    recording->processes.count = kept;
}

struct error *follow_catch_up(struct recording *recording)
{
    vector_for_each (thread, &recording->threads)
        if ((*thread)->ended && thread_survives(recording, *thread))
            (*thread)->process->missed_maps = true;
    release_threads(recording);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        size_t known = recording->threads.count;
        TRY(attach_all(recording));
        for (size_t i = 0; i < recording->processes.count; i++) {
            struct process *process = recording->processes.items[i];
            if (process->missed_threads || process->missed_children)
                TRY(find_threads(recording, process));
        }
        if (recording->threads.count == known)
            break;
    }
    release_processes(recording);
    vector_for_each (process, &recording->processes)
        if ((*process)->missed_maps)
            TRY(find_maps(recording, *process));
    return NULL;
}

void follow_end_all(struct recording *recording)
{
    vector_for_each (thread, &recording->threads)
        (*thread)->ended = true;
    release_threads(recording);
    release_processes(recording);
}
