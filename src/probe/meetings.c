#include "probe/meetings.h"

/* Of the meetings that are logged at one threshold, half outlast the next. */
#define LOGGED_PER_THRESHOLD PROBE_KEPT_MEETINGS
#define MOST_THRESHOLD_BITS 56
#define AGE_TO_THRESHOLD_BITS 10

_Atomic uint32_t meeting_numbers[MEETINGS_MAX_PEERS][2];
unsigned meeting_stream_mask;

void meetings_start(int world_size)
{
    unsigned mask = STREAMS - 1;
    for (int room = MEETINGS_MAX_PEERS / STREAMS; mask && room < world_size; room *= 2)
        mask &= mask - 1;
    meeting_stream_mask = mask;
    if (world_size > MEETINGS_MAX_PEERS)
        meetings_lose_number();
}

/* It also keeps up with the thread's age. Else quick calls after a long wait would be logged so
 * densely that they overwrote it before the recorder looked. */
static void raise_threshold(struct thread *thread, uint64_t logged, uint64_t now)
{
    const uint64_t least = now > thread->begun ? (now - thread->begun) >> AGE_TO_THRESHOLD_BITS : 0;
    unsigned bits = thread->threshold_bits + (logged % LOGGED_PER_THRESHOLD == 0 ? 1U : 0);
    while (least >> bits > 1)
        bits++;
    if (bits > thread->threshold_bits && bits <= MOST_THRESHOLD_BITS) {
        thread->threshold_bits = (uint8_t)bits;
        thread->tally.lane->threshold = UINT64_C(1) << bits;
    }
}

void meeting_log(struct thread *thread, const struct probe_meeting *meeting)
{
    struct probe_lane *lane = thread->tally.lane;
    const uint64_t count = lane->meeting_count;
    const bool lead_is_longer = thread->lead_ticks > meeting->left - thread->entered;
    struct probe_meeting *entry = &lane->meetings[count % PROBE_LOGGED_MEETINGS];
    *entry = *meeting;
    entry->entered = thread->entered - thread->lead_ticks;
    entry->site = (uint16_t)(lead_is_longer ? thread->lead_site : lane->position.site);
    raise_threshold(thread, count + 1, meeting->left);
    atomic_store_explicit(&lane->meeting_count, count + 1, memory_order_release);
}
