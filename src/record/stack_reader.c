/*
 * A word that is read late can belong to a later call:
 *
 *     at the sample        at the reading
 *     | return to A |      | return to B |   late: gives B -> mid -> f, which never happened
 *     | 1 MB of mid |      | 1 MB of mid |
 *     | return to mid, 1 | | return to mid, 2 |   in the copy
 *     | f           |      | g           |
 *
 * A late word is believed if its slot has long held the same value. Any other is in doubt, and
 * stands only if its call fits the frame inside it and the thread is found, in one reading, with
 * that word and all the copied return addresses in place. Otherwise the stack is cut there.
 * Doubt also asks for a copy that reaches the slot or, if none can, for being woken per sample.
 */
#include "record/stack_reader.h"

#include "record/turns.h"

#define FIRST_COPY (16 * KIB)
#define LEAST_COPY (6 * KIB)
#define COPY_STEP (2 * KIB)
#define FIRST_STRETCH 200
#define MAX_SLOTS 8192
#define FRESH MILLISECOND
#define DOUBT_PER_SAMPLE 20
#define DOUBT_TO_BE_EAGER 100
#define MAX_DOUBT 400

/* Readings in a row that make a slot steady. If it holds another value a share p of the time, then
 * p (1 - p)^256 of samples are wrong, which is below 0.15% for every p. */
#define STEADY_AFTER_CHANGE 256
#define STEADY_UNCHANGED 16

/* One walk's view of the thread. */
struct visit {
    struct stack_reader *reader;
    bool stands_still;
    uint64_t unreadable; /* the last address that could not be read, or 0 */
};

void stack_reader_init(struct stack_reader *reader, pid_t tid, struct address_space *space,
                       struct live_memory *memory, struct shortcuts *shortcuts)
{
    *reader = (struct stack_reader){tid,
                                    space,
                                    memory,
                                    shortcuts,
                                    arch_cpu_here(),
                                    .copy_size = FIRST_COPY,
                                    .stretch = FIRST_STRETCH,
                                    .stretch_left = FIRST_STRETCH};
}

void stack_reader_deinit(struct stack_reader *reader)
{
    slot_histories_deinit(&reader->slots);
}

static bool locate(void *context, uint64_t address, struct site *site)
{
    const struct visit *visit = context;
    /* The address may be new to libdw. But a sleeper would use a break to wake. */
    if (!visit->stands_still)
        turns_check();
    bool found = address_space_locate(visit->reader->space, address, site);
    visit->reader->met_unmapped |= !found;
    return found;
}

static bool read_live(void *context, uint64_t address, uint64_t *word)
{
    struct visit *visit = context;
    struct stack_reader *reader = visit->reader;
    if (live_memory_read(reader->memory, reader->tid, address, word))
        return true;
    /* A thread's last samples are unwound after its end. */
    const struct slot_histories_entry *slot = slot_histories_find(&reader->slots, address);
    if (slot && !slot->value.changed && !visit->stands_still) {
        *word = slot->value.word;
        return true;
    }
    visit->unreadable = address;
    return false;
}

void stack_reader_blocked(struct stack_reader *reader, uint64_t sp, uint64_t pc, struct walk *walk)
{
    struct visit visit = {reader, .stands_still = true};
    struct registers registers = {0};
    reader->met_unmapped = false;
    registers_set(&registers, ARCH_SP, sp);
    registers_set(&registers, ARCH_PC, pc);
    live_memory_next_round(reader->memory);
    walk_stack(
        walk, &registers,
        &(struct walk_source){&visit, locate, read_live, .stands_still = true, .cpu = reader->cpu});
}

static struct error *observe(struct stack_reader *reader, const struct walk_late_word *late,
                             struct slot_history *history)
{
    if (reader->slots.count == MAX_SLOTS)
        slot_histories_deinit(&reader->slots);
    struct slot_histories_entry *entry;
    TRY(slot_histories_insert(&reader->slots, late->address, &entry));
    struct slot_history *slot = &entry->value;
    if (slot->streak && slot->word != late->word)
        *slot = (struct slot_history){.changed = true};
    if (slot->round != reader->memory->round)
        slot->streak = MIN(slot->streak + 1, STEADY_AFTER_CHANGE);
    slot->word = late->word;
    slot->round = reader->memory->round;
    *history = *slot;
    return NULL;
}

/* The C library's frames at the root are the same whenever they are read. */
static size_t first_startup_frame(const struct walk *walk)
{
    if (!walk->complete || walk->count < 4)
        return walk->complete ? MAX(walk->count, 3) - 2 : SIZE_MAX;
    const struct walk_frame *root = &walk->frames[walk->count - 1];
    bool third =
        root[-2].site.code == root[-1].site.code && root[-3].site.code != root[-2].site.code;
    return walk->count - 2 - third;
}

/* A saved register passes, since the return addresses beyond it vouch for it. */
static enum edge edge_at(const struct walk *walk, const struct walk_late_word *late)
{
    if (late->frame >= walk->count || walk->frames[late->frame].slot != late->address)
        return EDGE_PROVEN;
    struct site callee = walk->frames[late->frame - 1].site;
    return callee.code ? site_edge(walk->frames[late->frame].site, callee) : EDGE_POSSIBLE;
}

static bool word_is_sure(const struct walk *walk, const struct walk_late_word *late,
                         const struct slot_history *history, size_t startup)
{
    if (late->frame >= startup)
        return true;
    if (history->changed)
        return history->streak >= STEADY_AFTER_CHANGE;
    /* Only main can have called from the first slot. A Fortran program's frame there is often huge.
     */
    return history->streak >= STEADY_UNCHANGED ||
           (late->frame + 1 == startup && edge_at(walk, late) == EDGE_PROVEN);
}

static bool word_fits(const struct walk *walk, const struct walk_late_word *late,
                      const struct slot_history *history, bool fresh)
{
    /* An old sample must lie between two readings that agree, or it may be of an earlier phase. */
    if (!fresh && history->streak < 2)
        return false;
    /* A call through a pointer fits any frame, also a dead one that is still in place. */
    enum edge edge = edge_at(walk, late);
    return edge == EDGE_PROVEN || (edge == EDGE_POSSIBLE && fresh && history->streak > 3);
}

/* The copied return addresses. Of a recursion, one is enough. */
static size_t list_anchors(const struct walk *walk, struct live_word words[LIVE_MAX_COMPARED])
{
    size_t count = 0;
    struct site last = {0}; /* not the word, whose signature differs from frame to frame */
    for (size_t i = MIN(walk->late[0].frame, walk->count);
         i-- > 1 && count < LIVE_MAX_COMPARED / 2;) {
        const struct walk_frame *frame = &walk->frames[i];
        if (!frame->slot || (frame->site.code == last.code && frame->site.address == last.address))
            continue;
        words[count++] = (struct live_word){frame->slot, frame->word};
        last = frame->site;
    }
    return count;
}

/* Cuts the walk where it stops being sure. `*doubted` is the farthest address in doubt, or 0. */
static struct error *judge(struct stack_reader *reader, struct walk *walk, bool fresh,
                           uint64_t *doubted)
{
    struct live_word words[LIVE_MAX_COMPARED];
    const size_t startup = first_startup_frame(walk);
    size_t count = list_anchors(walk, words), first_doubt = SIZE_MAX, cut = SIZE_MAX;
    for (const struct walk_late_word *late = walk->late; late < walk->late + walk->late_count;
         late++) {
        struct slot_history history;
        TRY(observe(reader, late, &history));
        if (word_is_sure(walk, late, &history, startup))
            continue;
        *doubted = MAX(*doubted, late->address);
        first_doubt = MIN(first_doubt, late->frame);
        if (cut != SIZE_MAX)
            continue;
        if (count < LIVE_MAX_COMPARED && word_fits(walk, late, &history, fresh))
            words[count++] = (struct live_word){late->address, late->word};
        else
            cut = late->frame;
    }
    if (cut > first_doubt && !live_memory_holds(reader->tid, words, count))
        cut = first_doubt;
    if (cut < walk->count)
        walk_cut(walk, cut);
    return NULL;
}

static size_t copy_reaching(uint64_t offset)
{
    return roundup(offset + offset / 4 + 8, COPY_STEP);
}

static void consider_shrinking(struct stack_reader *reader, const struct walk *walk, uint64_t sp)
{
    for (size_t i = MIN(first_startup_frame(walk), walk->count); i-- > 0;) {
        uint64_t offset = walk->frames[i].slot - sp;
        if (offset < reader->copy_size) {
            reader->needed = MAX(reader->needed, offset);
            break;
        }
    }
    if (--reader->stretch_left)
        return;
    size_t size = MAX(copy_reaching(reader->needed), LEAST_COPY);
    /* Each change costs a new ring, so they get rarer. */
    if (size < reader->copy_size * 3 / 4) {
        reader->copy_size = size;
        reader->stretch = MIN(4 * reader->stretch, 1U << 24);
    }
    reader->needed = 0;
    reader->stretch_left = reader->stretch;
}

struct error *stack_reader_sample(struct stack_reader *reader, const struct sample *sample,
                                  uint64_t age_ns, size_t max_copy, struct walk *walk)
{
    struct visit visit = {.reader = reader};
    const uint64_t sp = sample->registers.value[ARCH_SP];
    reader->met_unmapped = false;
    walk_stack(walk, &sample->registers,
               &(struct walk_source){&visit, locate, read_live, sample->stack.at,
                                     sample->stack.left, false, reader->cpu, reader->shortcuts,
                                     reader->space->edition});
    uint64_t doubted = 0;
    if (walk->late_count)
        TRY(judge(reader, walk, age_ns < FRESH, &doubted));
    if (reader->doubt && !--reader->doubt)
        reader->eager = false;
    consider_shrinking(reader, walk, sp);

    uint64_t wanted = MAX(doubted, visit.unreadable);
    if (walk->copy_too_short && !walk->complete)
        wanted = MAX(wanted, sp + MIN(2 * sample->stack.left + 8, max_copy) - 8);
    if (!wanted)
        return NULL;
    if (wanted - sp < max_copy) {
        size_t size = MIN(copy_reaching(wanted - sp), max_copy);
        reader->needed = MAX(reader->needed, wanted - sp);
        reader->copy_size = MAX(reader->copy_size, size);
        if (sample->stack.left < size)
            live_memory_touch(reader->tid, sp, size);
    } else if (doubted) {
        reader->doubt = MIN(reader->doubt + DOUBT_PER_SAMPLE, MAX_DOUBT);
        reader->eager |= reader->doubt >= DOUBT_TO_BE_EAGER;
    }
    return NULL;
}
