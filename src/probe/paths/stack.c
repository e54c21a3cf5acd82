/*
 * A thread's own stack stays mapped for as long as the thread lives, so each of its pages is tried
 * once. Any other stack, of a coroutine or a signal handler, can be freed between two climbs, so
 * its pages are tried each time.
 */
#include "probe/paths/stack.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE ((word)4096) /* divides every page size */
/* Deeper frames are few for their size, and are treated like those of another stack. */
#define MOST_DEPTH (4 << 20)

static _Thread_local struct {
    word low, high;
    bool is_whole; /* its guard page has been found */
} own __attribute__((tls_model("initial-exec")));

/* The kernel compares the word, moves no waiter, and reports a fault as an error. */
static bool is_readable(word page)
{
    const int saved = errno;
    const bool readable =
        syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0L, 0L, &own, 0L) >= 0 ||
        errno == EAGAIN;
    errno = saved;
    return readable;
}

/* The kernel's bytes lie at the top of the first stack, and a thread's variables at the top of the
 * others. For a child that a later thread forked this is wrong, and too far off to be used. */
RARE static void find_top(void)
{
    const int saved = errno;
    const bool is_first = syscall(SYS_gettid) == syscall(SYS_getpid);
    const word top = is_first ? getauxval(AT_RANDOM) : (word)&own;
    own.low = top & -PAGE;
    atomic_signal_fence(memory_order_seq_cst);
    own.high = (top & -PAGE) + PAGE;
    errno = saved;
}

RARE static void reach_down(word sp)
{
    word low = own.low;
    while (low > sp && is_readable(low - PAGE))
        low -= PAGE;
    own.low = low;
    own.is_whole = low > sp;
}

struct stack_view stack_view_at(word sp)
{
    if (UNLIKELY(!own.high))
        find_top();
    if (UNLIKELY(sp < own.low) && own.high - sp < MOST_DEPTH && !own.is_whole)
        reach_down(sp);
    const word low = own.low;
    return (struct stack_view){low, low ? own.high - low : 0, sp & -PAGE};
}

bool stack_view_admits(struct stack_view *view, word address)
{
    const word page = address & -PAGE;
    if (page != view->page && !is_readable(page))
        return false;
    view->page = page;
    return true;
}

uint32_t stack_copy(const struct stack_view *view, word sp, uint64_t *words, uint32_t most)
{
    /* Past the end of another stack lies memory that any thread may unmap at any time. */
    const word end = sp - view->low < view->size ? view->low + view->size : (sp & -PAGE) + PAGE;
    uint32_t count = 0;
    for (word at = sp; count < most && at < end && !(at % sizeof *words); at += sizeof *words) {
        if ((!count || !(at % PAGE)) && !is_readable(at & -PAGE))
            break;
        /* Not by memcpy, which a sanitizer would catch reading between the program's variables. */
        words[count++] = *(const volatile uint64_t *)at;
    }
    return count;
}
