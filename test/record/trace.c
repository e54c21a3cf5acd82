/* The parts of tracing that a scenario cannot reach: a quota, a large launch, a garbled ring. */
#include "../base/check.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/scope.h"
#include "record/trace_file.h"
#include "record/trace_request.h"
#include "record/trace_rings.h"

#define QUOTA (20 * MIB + 1234)
#define BATCH (100 * KIB)

ssize_t __real_pwrite64(int fd, const void *bytes, size_t size, off_t offset);
ssize_t __wrap_pwrite64(int fd, const void *bytes, size_t size, off_t offset);
int __real_ftruncate64(int fd, off_t size);
int __wrap_ftruncate64(int fd, off_t size);

ssize_t __wrap_pwrite64(int fd, const void *bytes, size_t size, off_t offset)
{
    errno = EDQUOT;
    return (uint64_t)offset >= QUOTA
               ? -1
               : __real_pwrite64(fd, bytes, MIN(size, QUOTA - (uint64_t)offset), offset);
}

int __wrap_ftruncate64(int fd, off_t size)
{
    return __real_ftruncate64(fd, size);
}

TEST(a_full_quota_gets_room_back_for_the_profile)
{
    char folder[] = "/tmp/rankprof-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    AUTO(trace_file) struct trace_file file = {0};
    assert_ok(trace_file_init(&file, folder, 0));
    assert_refused(trace_file_init(&(struct trace_file){0}, folder, 0), "File exists");
    assert_int_equal(unlink(file.path) | rmdir(folder), 0);

    AUTO_FREE uint8_t *zeroes = calloc(1, BATCH);
    const struct buffer batch = {zeroes, BATCH, BATCH, false};
    for (uint64_t number = 1; number <= QUOTA / BATCH; number++)
        assert_ok(trace_file_append(&file, &batch, number));
    assert_refused(trace_file_append(&file, &batch, 0), "quota");
    struct stat status;
    assert_int_equal(fstat(file.fd, &status), 0);
    assert_in_range(status.st_size, QUOTA - 5 * MIB, QUOTA - 2 * MIB);
    assert_int_equal(status.st_size, file.end.until_ns * BATCH);
}

static struct trace_request resolved(const char *filter, const char *limit, unsigned rank)
{
    struct trace_request request = {.filter_text = filter, .limit_text = limit};
    assert_ok(trace_request_resolve(&request, &(struct identity){.rank = rank, .ranks = 1024}));
    return request;
}

TEST(ranks_are_picked_by_ranges_and_steps)
{
    for (unsigned rank = 0; rank < 1024; rank++) {
        assert_int_equal(resolved("3,64-2000:64,-128", NULL, rank).is_wanted,
                         rank == 3 || (rank && rank % 64 == 0 && rank != 128));
        assert_int_equal(resolved("-0-9", NULL, rank).is_wanted, rank > 9);
    }
    assert_false(resolved("5", NULL, 5).filter.drops_events);
}

TEST(calls_are_picked_by_groups_and_names)
{
    struct trace_filter filter = resolved("-polls", NULL, 0).filter;
    assert_true(filter.wants_openmp && filter.drops_events);
    assert_true(trace_filter_admits(&filter, "MPI_Wait") &&
                trace_filter_admits(&filter, "MPI_Probe"));
    assert_false(trace_filter_admits(&filter, "MPI_Iprobe") ||
                 trace_filter_admits(&filter, "MPI_Test"));
    filter = resolved("mpi_send, file,-*read*", NULL, 0).filter;
    assert_true(trace_filter_admits(&filter, "MPI_Send_c"));
    assert_true(trace_filter_admits(&filter, "MPI_File_write"));
    assert_false(filter.wants_openmp || trace_filter_admits(&filter, "MPI_Sendrecv") ||
                 trace_filter_admits(&filter, "MPI_File_read_all"));
}

TEST(sizes_count_in_1024s)
{
    assert_int_equal(resolved(NULL, "20000", 0).limit, 20000);
    assert_int_equal(resolved(NULL, "500MB", 0).limit, 500 * MIB);
    assert_int_equal(resolved(NULL, "1.5GiB", 0).limit, 1536 * MIB);
    assert_true(resolved(NULL, "1t", 0).is_wanted);
}

TEST(a_ring_wraps_and_its_counts_are_checked)
{
    struct trace_ring ring = {.taken = 14};
    AUTO(buffer) struct buffer out = {0};
    const uint8_t *bytes = (const uint8_t *)"cd....ab";
    assert_false(trace_ring_take(&ring, bytes, 8, 13, &out) ||
                 trace_ring_take(&ring, bytes, 8, 23, &out));
    assert_true(trace_ring_take(&ring, bytes, 8, 18, &out));
    assert_true(out.size == 4 && ring.taken == 18);
    assert_memory_equal(out.bytes, "abcd", 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_quota_gets_room_back_for_the_profile),
        cmocka_unit_test(ranks_are_picked_by_ranges_and_steps),
        cmocka_unit_test(calls_are_picked_by_groups_and_names),
        cmocka_unit_test(sizes_count_in_1024s),
        cmocka_unit_test(a_ring_wraps_and_its_counts_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
