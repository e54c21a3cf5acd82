/* A trace comes back as it was written, and damage costs only what follows it. */
#include "../base/check.h"

#include <sys/mman.h>

#include "base/scope.h"
#include "format/trace_writer.h"
#include "traces.h"

TEST(what_is_written_is_read)
{
    for (uint32_t seed = 0; seed < 48; seed++) {
        AUTO(rank_trace) struct rank_trace made = random_trace(seed, 1 + seed * seed), read = {0};
        AUTO(buffer) struct buffer file = trace_bytes(&made);
        assert_ok(trace_parse(file.bytes, file.size, &read));
        assert_true(trace_is_sound(&read));
        REQUIRE(traces_equal(&made, &read), "seed %u", seed);
    }
}

TEST(its_memory_is_known_beforehand)
{
    AUTO(rank_trace) struct rank_trace made = random_trace(1, 5000), names = {0};
    AUTO_CLOSE int fd = memfd_create("trace", 0);
    assert_ok(rank_trace_write(fd, &made));
    const uint64_t size = (uint64_t)lseek(fd, 0, SEEK_END);
    const uint64_t turn = sizeof(struct traced_call) + sizeof(struct traced_operation) +
                          2 * sizeof(struct traced_region) + sizeof(struct traced_wait) +
                          sizeof(struct traced_sample);
    uint64_t bytes;
    assert_ok(rank_trace_measure(fd, 0, size, &bytes));
    assert_in_range(bytes, turn * made.operations.count, turn * made.operations.count * 11 / 10);
    assert_ok(rank_trace_read_names(fd, 0, size, &names));
    assert_int_equal(names.names.frames.count, made.names.frames.count);
    assert_true(names.ending == made.ending && !names.operations.count);
}

/* Batch N has ten samples, at 10 N to 10 N + 9, and a wait that is still open. */
static size_t add_batch(struct trace_writer *writer, const struct rank *names, uint64_t number,
                        uint64_t room, struct buffer *file)
{
    for (uint64_t i = 0; i < 10; i++)
        trace_writer_add_sample(writer, 0, (struct traced_sample){.time = 10 * number + i});
    const uint64_t until = 10 * number + 9;
    trace_writer_add_wait(writer, 0, (struct traced_wait){1, until, 0}, true);
    const size_t before = file->size;
    trace_writer_batch(writer, names, (struct trace_mark){{until, until, 0}, until, 0}, room, file);
    return file->size - before;
}

struct growing {
    struct rank_trace source;
    struct trace_writer writer;
    struct buffer file;
    size_t ends[3];
};

static void growing_init(struct growing *growing)
{
    uint32_t thread;
    *growing = (struct growing){.source = random_trace(0, 1)};
    trace_put_head(&growing->file, &growing->source.names.info, NULL, (struct trace_beacon){0});
    assert_ok(trace_writer_new_thread(&growing->writer, 1, 1, &thread));
    for (size_t i = 0; i < COUNT_OF(growing->ends); i++) {
        add_batch(&growing->writer, &growing->source.names, i, UINT64_MAX, &growing->file);
        growing->ends[i] = growing->file.size;
    }
}

static void growing_deinit(struct growing *growing)
{
    rank_trace_deinit(&growing->source);
    trace_writer_deinit(&growing->writer);
    buffer_deinit(&growing->file);
}

/* It has the batches that end by `sound_size`, and what was open at the last of those. */
static void assert_batches(const struct growing *growing, size_t size, size_t sound_size)
{
    size_t batches = 0;
    while (batches < COUNT_OF(growing->ends) && growing->ends[batches] <= sound_size)
        batches++;
    AUTO(rank_trace) struct rank_trace read = {0};
    AUTO_ERROR struct error *error = trace_parse(growing->file.bytes, size, &read);
    if (!batches) {
        assert_true(error || sound_size < TRACE_HEADER_SIZE);
        return;
    }
    assert_ok(error);
    const struct traced_thread *thread = &read.threads.items[0];
    assert_true(read.ending == TRACE_CUT && read.until == 10 * batches - 1);
    assert_int_equal(thread->samples.count, 10 * batches);
    assert_true(thread->waits.count == 1 && thread->waits.items[0].left == read.until);
}

TEST(any_cut_or_flipped_bit_leaves_the_batches_before_it)
{
    AUTO(growing) struct growing growing;
    growing_init(&growing);
    for (size_t at = 0; at < growing.file.size; at++) {
        assert_batches(&growing, at + 1, at + 1);
        growing.file.bytes[at] ^= (uint8_t)(1 << at % 8);
        assert_batches(&growing, growing.file.size, at);
        growing.file.bytes[at] ^= (uint8_t)(1 << at % 8);
    }
}

TEST(a_batch_keeps_to_its_room_and_says_how_far_it_got)
{
    size_t partial = 0;
    for (uint64_t room = 0; room < 400; room++) {
        AUTO(growing) struct growing growing;
        growing_init(&growing);
        for (uint64_t i = 0; i < 50; i++)
            trace_writer_add_sample(&growing.writer, 0, (struct traced_sample){.time = 30 + i});
        assert_true(add_batch(&growing.writer, &growing.source.names, 8, room, &growing.file) <=
                    room);
        AUTO(rank_trace) struct rank_trace read = {0};
        assert_ok(trace_parse(growing.file.bytes, growing.file.size, &read));
        assert_int_equal(read.until, read.threads.items[0].samples.count - 1);
        partial += read.until > 29 && read.until < 89;
    }
    assert_true(partial > 50);
}

TEST(unknown_chunks_are_skipped_unless_essential)
{
    for (uint32_t flags = 0; flags <= TRACE_ESSENTIAL; flags++) {
        AUTO(growing) struct growing growing;
        growing_init(&growing);
        forge_trace_chunk(&growing.file, "NEWS", flags, "later", 5);
        add_batch(&growing.writer, &growing.source.names, 3, UINT64_MAX, &growing.file);
        AUTO(rank_trace) struct rank_trace read = {0};
        struct error *error = trace_parse(growing.file.bytes, growing.file.size, &read);
        if (flags)
            assert_refused(error, "newer rankprof");
        else
            assert_ok(error);
        assert_int_equal(read.until, flags ? 0 : 39);
    }
}

TEST(other_files_are_refused)
{
    struct rank_trace read = {0};
    assert_refused(trace_parse("", 0, &read), "cut short");
    assert_refused(trace_parse("RANKPROF\1\0\0\0", 12, &read), "not a rankprof trace");
    assert_refused(trace_parse("RANKTRAC\2\0\0\0", 12, &read), "version 2");
    assert_refused(trace_parse("RANKTRAC\1\0\0\0", 12, &read), "very start");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_is_read),
        cmocka_unit_test(its_memory_is_known_beforehand),
        cmocka_unit_test(any_cut_or_flipped_bit_leaves_the_batches_before_it),
        cmocka_unit_test(a_batch_keeps_to_its_room_and_says_how_far_it_got),
        cmocka_unit_test(unknown_chunks_are_skipped_unless_essential),
        cmocka_unit_test(other_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
