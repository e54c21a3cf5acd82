/* Finds out what code lies at the addresses of a thread that is waiting for us. */
#include "record/follow.h"
#include "record/paths/state.h"

struct process *paths_heard_process(const struct recording *recording, pid_t pid)
{
    struct process *process = follow_process(recording, pid);
    if (!process || !process->program || process->missed_maps || process->missed_threads)
        return NULL;
    vector_for_each (thread, &recording->threads)
        if ((*thread)->process == process && ((*thread)->sampler.fd < 0 || (*thread)->ended))
            return NULL;
    return process;
}

static struct stranger *stranger_of(struct paths *paths, const struct path_question *question)
{
    const pid_t pid = (pid_t)question->pid;
    for (size_t i = 0; i < COUNT_OF(paths->strangers); i++)
        if (paths->strangers[i].pid == pid && paths->strangers[i].view == question->view)
            return &paths->strangers[i];
    struct stranger *oldest =
        &paths->strangers[paths->next_stranger++ % COUNT_OF(paths->strangers)];
    address_space_deinit(&oldest->space);
    *oldest = (struct stranger){.pid = pid, .view = question->view};
    return oldest;
}

struct error *paths_space(struct recording *recording, const struct path_question *question,
                          struct address_space **space)
{
    const pid_t pid = (pid_t)question->pid;
    const uint64_t address = question->pc - !question->interrupted;
    struct process *process = paths_heard_process(recording, pid);
    struct site site;
    if (process) {
        *space = &process->space;
        if (process->suspect_maps)
            TRY(address_space_reload(*space, &recording->modules, pid));
        process->suspect_maps = false;
        if (address_space_locate(*space, address, &site))
            return NULL;
    }
    /* Within one view, code is only ever added. */
    *space = &stranger_of(recording->paths, question)->space;
    return address_space_locate(*space, address, &site)
               ? NULL
               : address_space_reload(*space, &recording->modules, pid);
}
