#include "record/perf_record.h"

#include <linux/perf_event.h>

static void parse_sample(struct cursor *in, unsigned misc, struct sample *sample)
{
    sample->in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    sample->exact = misc & PERF_RECORD_MISC_EXACT_IP;
    sample->registers.known = sample->registers.in_memory = 0;
    cursor_u64(in); /* time */
    sample->count = cursor_u64(in);
    sample->enabled_ns = cursor_u64(in);
    cursor_u64(in); /* running */
    sample->id = cursor_u64(in);
    if (cursor_u64(in) != PERF_SAMPLE_REGS_ABI_NONE)
        for (unsigned i = 0; i < ARCH_REGISTERS; i++)
            registers_set(&sample->registers, arch_sampled_register(i), cursor_u64(in));
    struct cursor room = cursor_take(in, cursor_u64(in));
    sample->stack = cursor_take(&room, room.left ? cursor_u64(in) : 0);
}

static enum perf_record_kind parse_body(struct cursor *in, uint32_t type, unsigned misc,
                                        struct perf_record *record)
{
    switch (type) {
    case PERF_RECORD_SAMPLE:
        parse_sample(in, misc, &record->sample);
        return RECORD_SAMPLE;
    case PERF_RECORD_MMAP2:
        cursor_take(in, 8); /* pid, tid */
        record->map.start = cursor_u64(in);
        record->map.size = cursor_u64(in);
        record->map.offset = cursor_u64(in);
        cursor_take(in, 8); /* device */
        record->map.inode = cursor_u64(in);
        cursor_take(in, 16); /* generation, protection, flags */
        record->map.name = cursor_string(in);
        return RECORD_MAP;
    case PERF_RECORD_COMM:
        return misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_OTHER;
    case PERF_RECORD_FORK:
        record->started.pid = (pid_t)cursor_u32(in);
        cursor_take(in, 4); /* the parent */
        record->started.tid = (pid_t)cursor_u32(in);
        return RECORD_START;
    case PERF_RECORD_EXIT:
        return RECORD_END;
    case PERF_RECORD_LOST:
        return RECORD_LOST;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        cursor_u64(in); /* time */
        record->throttle.id = cursor_u64(in);
        record->throttle.begins = type == PERF_RECORD_THROTTLE;
        return RECORD_THROTTLE;
    default:
        return RECORD_OTHER;
    }
}

void perf_record_parse(struct cursor bytes, struct perf_record *record)
{
    uint32_t type = cursor_u32(&bytes);
    unsigned misc = (unsigned)cursor_unsigned(&bytes, 2);
    cursor_take(&bytes, 2); /* size */
    enum perf_record_kind kind = parse_body(&bytes, type, misc, record);
    record->kind = bytes.failed ? RECORD_OTHER : kind;
}
