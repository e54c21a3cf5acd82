/* Seeded properties of the writer and the reader together. A failure names its seed. */
#include "../base/check.h"

#include <errno.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "base/scope.h"
#include "format/layout.h"
#include "format/writer.h"
#include "ranks.h"

/* The cost of a seed grows with the square of the file's size, and the sanitizers multiply it. */
#ifdef SANITIZED
#define SEEDS(count) (((count) + 2) / 3)
#else
#define SEEDS(count) (count)
#endif

/* The disk under the writer, by the linker's --wrap. */
static struct {
    struct buffer file;
    size_t bytes_left; /* then the writer is as good as killed */
    size_t quota;      /* on the file's size */
} disk;

ssize_t __wrap_pwrite64(int fd, const void *bytes, size_t size, off_t offset);
int __wrap_ftruncate64(int fd, off_t size);

ssize_t __wrap_pwrite64(UNUSED_OK int fd, const void *bytes, size_t size, off_t offset)
{
    size = MIN(MIN(size, disk.bytes_left), subtract_or_zero(disk.quota, (size_t)offset));
    if (!size) {
        errno = ENOSPC;
        return -1;
    }
    while (disk.file.size < (size_t)offset + size)
        buffer_add_unsigned(&disk.file, 0, 1);
    memcpy(disk.file.bytes + offset, bytes, size);
    disk.bytes_left -= size;
    return (ssize_t)size;
}

int __wrap_ftruncate64(UNUSED_OK int fd, off_t size)
{
    if (!disk.bytes_left) {
        errno = EIO;
        return -1;
    }
    assert_in_range(size, 0, disk.file.size);
    disk.file.size = (size_t)size;
    return 0;
}

static struct rank_writer new_file(void)
{
    disk.file.size = 0;
    disk.bytes_left = disk.quota = SIZE_MAX;
    return (struct rank_writer){.fd = -1};
}

static struct error *store(struct rank_writer *writer, const struct rank *rank, bool last)
{
    return last ? rank_writer_finish(writer, rank) : rank_writer_save(writer, rank);
}

enum reading {
    REFUSED,
    NEWER,
    OLDER,
    WRONG
};

/* What the first `size` bytes on the disk read as. `older` may be NULL. */
static enum reading read_back(size_t size, const struct rank *newer, const struct rank *older)
{
    /* A copy of the exact size lets ASan see a read past its end. */
    AUTO_FREE uint8_t *bytes = malloc(MAX(size, 1));
    REQUIRE(bytes, "out of memory");
    memcpy(bytes, disk.file.bytes, size);
    AUTO(rank) struct rank got = {0};
    AUTO_ERROR struct error *error = rank_parse(bytes, size, RANK_READ_ALL, &got);
    if (error)
        return got.nodes.items || got.info.host ? WRONG : REFUSED;
    if (ranks_equal(&got, newer, RANK_READ_ALL))
        return NEWER;
    return older && ranks_equal(&got, older, RANK_READ_ALL) ? OLDER : WRONG;
}

TEST(every_save_and_the_finish_read_back_at_every_extent)
{
    for (uint64_t seed = 0; seed < SEEDS(100); seed++) {
        struct rank_writer writer = new_file();
        for (uint64_t step = 0, last = seed % 6; step <= last; step++) {
            AUTO(rank) struct rank rank = random_rank(seed * 10 + step, 1 + seed * 3);
            assert_ok(store(&writer, &rank, step == last));
            for (enum rank_extent extent = 0; extent <= RANK_READ_ALL; extent++) {
                AUTO(rank) struct rank got = {0};
                assert_ok(rank_parse(disk.file.bytes, disk.file.size, extent, &got));
                REQUIRE(ranks_equal(&got, &rank, extent) && rank_is_sound(&got),
                        "seed %" PRIu64 ", save %" PRIu64, seed, step);
            }
        }
    }
}

TEST(finished_file_is_refused_if_cut_at_any_byte)
{
    for (uint64_t seed = 0; seed < SEEDS(20); seed++) {
        AUTO(rank) struct rank rank = random_rank(seed, 8);
        struct rank_writer writer = new_file();
        assert_ok(rank_writer_save(&writer, &rank));
        assert_ok(rank_writer_finish(&writer, &rank));
        for (size_t size = 0; size < disk.file.size; size++) {
            struct rank got = {0};
            assert_refused(rank_parse(disk.file.bytes, size, RANK_READ_INFO, &got),
                           size ? "cut short" : "empty");
            REQUIRE(read_back(size, &rank, NULL) == REFUSED, "seed %" PRIu64 ", %zu", seed, size);
        }
    }
}

TEST(checkpoints_cut_at_any_byte_give_the_newest_that_is_whole)
{
    for (uint64_t seed = 0; seed < SEEDS(10); seed++) {
        AUTO(rank) struct rank older = random_rank(seed, 8), newer = random_rank(~seed, 8);
        struct rank_writer writer = new_file();
        assert_ok(rank_writer_save(&writer, &older));
        size_t older_end = disk.file.size;
        assert_ok(rank_writer_save(&writer, &newer));
        for (size_t size = 0; size <= disk.file.size; size++) {
            enum reading expected = size == disk.file.size ? NEWER
                                    : size >= older_end    ? OLDER
                                                           : REFUSED;
            REQUIRE(read_back(size, &newer, &older) == expected, "seed %" PRIu64 ", %zu", seed,
                    size);
        }
    }
}

TEST(changed_byte_never_gives_other_data)
{
    for (uint64_t seed = 0; seed < SEEDS(6); seed++) {
        AUTO(rank) struct rank older = random_rank(seed, 6), newer = random_rank(~seed, 6);
        bool finished = seed % 2;
        struct rank_writer writer = new_file();
        assert_ok(rank_writer_save(&writer, &older));
        assert_ok(store(&writer, &newer, finished));
        for (uint64_t at = 0, dice = seed; at < disk.file.size; at++) {
            uint8_t change = (uint8_t)(1 + random_below(&dice, 255));
            disk.file.bytes[at] ^= change;
            enum reading reading = read_back(disk.file.size, &newer, finished ? NULL : &older);
            disk.file.bytes[at] ^= change;
            /* With two snapshots, one is still whole. */
            bool may_refuse = finished || at < LAYOUT_SLOTS_AT;
            REQUIRE(reading != WRONG && (reading != REFUSED || may_refuse),
                    "seed %" PRIu64 ", byte %" PRIu64, seed, at);
        }
    }
}

/* Saves a few ranks, then one more with `*limit` at 0, 1, 2... until that is enough. */
static void interrupt_everywhere(uint64_t seed, size_t *limit)
{
    AUTO(rank) struct rank older = {0}, newer = random_rank(~seed, 3);
    struct rank_writer before = new_file();
    for (uint64_t step = 0; step <= seed / 2 % 4; step++) {
        rank_deinit(&older);
        older = random_rank(seed * 10 + step, 3);
        assert_ok(rank_writer_save(&before, &older));
    }
    AUTO(buffer) struct buffer file = {0};
    buffer_add(&file, disk.file.bytes, disk.file.size);

    for (size_t allowed = 0;; allowed++) {
        struct rank_writer writer = before;
        disk.file.size = 0;
        buffer_add(&disk.file, file.bytes, file.size);
        *limit = allowed;
        AUTO_ERROR struct error *error = store(&writer, &newer, seed % 2);
        enum reading reading = read_back(disk.file.size, &newer, &older);
        REQUIRE(reading == NEWER || (error && reading == OLDER), "seed %" PRIu64 ", limit %zu",
                seed, allowed);
        if (!error) {
            assert_true(allowed > LAYOUT_HEADER_SIZE);
            return;
        }
        /* The same writer carries on when there is room again. */
        *limit = SIZE_MAX;
        assert_ok(rank_writer_save(&writer, &newer));
        assert_int_equal(read_back(disk.file.size, &newer, NULL), NEWER);
    }
}

TEST(writer_stopped_after_any_byte_loses_no_snapshot)
{
    for (uint64_t seed = 0; seed < SEEDS(3); seed++)
        interrupt_everywhere(seed, &disk.bytes_left);
}

TEST(full_disk_loses_no_snapshot)
{
    for (uint64_t seed = 9; seed < 9 + SEEDS(3); seed++)
        interrupt_everywhere(seed, &disk.quota);
}

TEST(size_follows_the_content_and_not_the_number_of_saves)
{
    for (uint64_t growing = 0; growing < 2; growing++) {
        struct rank_writer writer = new_file();
        AUTO(rank) struct rank rank = random_rank(0, 20);
        uint64_t largest = 0;
        for (uint64_t step = 0; step < 1000; step++) {
            if (growing) {
                assert_ok(rank_memory_push(&rank.memory, (struct rank_memory_point){step, step}));
            } else {
                rank_deinit(&rank);
                rank = random_rank(step, 20);
            }
            assert_ok(rank_writer_save(&writer, &rank));
            largest = MAX(largest, writer.size);
            assert_in_range(disk.file.size, 0, LAYOUT_HEADER_SIZE + 3 * largest);
        }
        assert_ok(rank_writer_finish(&writer, &rank));
        size_t after_many = disk.file.size;
        writer = new_file();
        assert_ok(rank_writer_finish(&writer, &rank));
        assert_int_equal(after_many, disk.file.size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_save_and_the_finish_read_back_at_every_extent),
        cmocka_unit_test(finished_file_is_refused_if_cut_at_any_byte),
        cmocka_unit_test(checkpoints_cut_at_any_byte_give_the_newest_that_is_whole),
        cmocka_unit_test(changed_byte_never_gives_other_data),
        cmocka_unit_test(writer_stopped_after_any_byte_loses_no_snapshot),
        cmocka_unit_test(full_disk_loses_no_snapshot),
        cmocka_unit_test(size_follows_the_content_and_not_the_number_of_saves),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    buffer_deinit(&disk.file);
    return failed;
}
