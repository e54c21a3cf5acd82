/* A region is written when it ends, after its waits. So a cut can leave them without it. */
#include "format/fields.h"
#include "format/trace_decoder.h"

#define MOST_OPEN 64 /* in one thread; more are nonsense */

static bool has_region(const struct traced_regions *regions, size_t count,
                       const struct traced_region *open)
{
    for (size_t i = 0; i < count; i++)
        if (regions->items[i].entered == open->entered &&
            regions->items[i].construct == open->construct)
            return true;
    return false;
}

/* Takes from a tail only the regions whose ends were cut off. */
static struct error *add_tail(struct trace_decoder *decoder, struct decoded_stream *stream,
                              struct cursor tail)
{
    struct traced_thread *thread = &decoder->trace->threads.items[stream->thread];
    struct traced_regions *regions = &thread->regions;
    const size_t ended = regions->count, waits = thread->waits.count;
    TRY(trace_decode_records(decoder, stream, &tail, true));
    thread->waits.count = waits;
    size_t kept = ended;
    for (size_t i = ended; i < MIN(regions->count, ended + MOST_OPEN); i++) {
        struct traced_region open = regions->items[i];
        open.left = MAX(open.left, decoder->trace->until);
        if (!has_region(regions, ended, &open))
            regions->items[kept++] = open;
    }
    regions->count = kept;
    return NULL;
}

struct error *trace_cut_add_open_regions(struct trace_decoder *decoder)
{
    struct cursor in = cursor_over(decoder->earlier_tails.bytes, decoder->earlier_tails.size);
    size_t least = 0;
    for (size_t left = get_count(&in, 2); left; left--) {
        const uint32_t index = get_index(&in, decoder->streams.count);
        const struct cursor tail = cursor_take(&in, cursor_varint(&in));
        if (in.failed || index < least)
            break;
        least = index + 1;
        if (!decoder->streams.items[index].sites.count)
            TRY(add_tail(decoder, &decoder->streams.items[index], tail));
    }
    return NULL;
}

/* Their region began after the last whole batch. The trace is then whole only up to them. */
void trace_cut_drop_stray_waits(struct rank_trace *trace)
{
    const uint64_t until = trace->until;
    vector_for_each (thread, &trace->threads) {
        size_t region = 0;
        for (size_t i = 0; i < thread->waits.count; i++) {
            const struct traced_wait *wait = &thread->waits.items[i];
            const struct traced_regions *regions = &thread->regions;
            while (region < regions->count && regions->items[region].left < wait->left)
                region++;
            if (region < regions->count && regions->items[region].entered <= wait->entered)
                continue;
            if (wait->left <= until)
                trace->until = MIN(trace->until, MAX(wait->entered, trace->beacons.items[0].ticks));
            thread->waits.count = i;
        }
    }
}
