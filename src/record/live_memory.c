#include "record/live_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include "base/numbers.h"

#define READINGS 4

static struct iovec remote(uint64_t address, size_t size)
{
    return (struct iovec){(void *)address, size}; // NOLINT: it is never followed here
}

void live_memory_next_round(struct live_memory *memory)
{
    memory->round++;
}

bool live_memory_read(struct live_memory *memory, pid_t tid, uint64_t address, uint64_t *word)
{
    uint64_t offset = address % LIVE_BLOCK_SIZE, start = address - offset;
    if (offset > LIVE_BLOCK_SIZE - sizeof *word)
        return false;
    struct live_block *block = &memory->blocks[start / LIVE_BLOCK_SIZE % COUNT_OF(memory->blocks)];
    if (block->round != memory->round || block->tid != tid || block->address != start) {
        struct iovec to = {block->bytes, LIVE_BLOCK_SIZE}, from = remote(start, LIVE_BLOCK_SIZE);
        ssize_t got = process_vm_readv(tid, &to, 1, &from, 1, 0);
        memory->refused |= got < 0 && (errno == EPERM || errno == ENOSYS);
        block->readable = got == LIVE_BLOCK_SIZE;
        block->round = memory->round;
        block->tid = tid;
        block->address = start;
    }
    memcpy(word, block->bytes + offset, sizeof *word);
    return block->readable;
}

bool live_memory_holds(pid_t tid, const struct live_word *words, size_t count)
{
    if (!count || count > LIVE_MAX_COMPARED)
        return false;
    struct iovec from[READINGS * LIVE_MAX_COMPARED];
    uint64_t found[READINGS * LIVE_MAX_COMPARED];
    size_t total = READINGS * count;
    for (size_t i = 0; i < total; i++)
        from[i] = remote(words[i % count].address, sizeof *found);
    struct iovec to = {found, total * sizeof *found};
    if (process_vm_readv(tid, &to, 1, from, total, 0) != (ssize_t)to.iov_len)
        return false;
    for (size_t i = 0; i < total; i++)
        if (found[i] != words[i % count].word)
            return false;
    return true;
}

void live_memory_touch(pid_t tid, uint64_t address, size_t size)
{
    struct iovec from[32];
    uint8_t found[COUNT_OF(from)];
    size_t count = MIN(size / (4 * KIB) + 2, COUNT_OF(from));
    for (size_t i = 0; i < count; i++)
        from[i] = remote(address + i * 4 * KIB, 1);
    process_vm_readv(tid, &(struct iovec){found, count}, 1, from, count, 0);
}
