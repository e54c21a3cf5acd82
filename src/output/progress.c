#include "output/progress.h"

#include <time.h>

#define PATIENCE (500 * MILLISECOND)
#define REDRAW_EVERY (100 * MILLISECOND)
#define BAR "####################"
#define LINE_WIDTH 40

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

struct progress progress_start(const struct screen *screen)
{
    return (struct progress){.terminal = screen->terminal ? screen->stream : NULL,
                             .due_ns = now_ns() + PATIENCE};
}

void progress_update(struct progress *progress, size_t done, size_t all)
{
    if (!progress->terminal || !all || now_ns() < progress->due_ns)
        return;
    fprintf(progress->terminal, "\rreading ranks [%-*.*s]%3zu%%", (int)strlen(BAR),
            (int)(strlen(BAR) * done / all), BAR, 100 * done / all);
    fflush(progress->terminal);
    progress->due_ns = now_ns() + REDRAW_EVERY;
    progress->drawn = true;
}

void progress_deinit(struct progress *progress)
{
    if (progress->drawn) {
        fprintf(progress->terminal, "\r%*s\r", LINE_WIDTH, "");
        fflush(progress->terminal);
    }
    progress->drawn = false;
}
