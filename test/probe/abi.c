/* The probe's descriptor of an ABI, against the header and library that this is built with. */
#include "../base/check.h"

#include <dlfcn.h>
#include <mpi.h>

#include "probe/abi.h"
#include "probe/process.h"

static int adopt(__attribute__((unused)) void **state)
{
    static struct probe_header header;
    process.header = &header;
    return !abi_adopt(RTLD_DEFAULT, (void *)MPI_Send);
}

TEST(the_library_is_recognised_and_named)
{
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    assert_int_equal(process.header->news, PROBE_COUNTING);
    assert_memory_equal(process.header->library, version, 10);
    assert_null(strchr(process.header->library, '\n'));
}

TEST(constants_are_the_headers)
{
    assert_int_equal(ABI_SUCCESS, MPI_SUCCESS);
    assert_int_equal(ABI_ANY_TAG, MPI_ANY_TAG);
    assert_int_equal(ABI_THREAD_MULTIPLE, MPI_THREAD_MULTIPLE);
    assert_int_equal(ABI_DIST_GRAPH, MPI_DIST_GRAPH);
    assert_int_equal(abi.cart, MPI_CART);
    assert_int_equal(abi.graph, MPI_GRAPH);
    assert_int_equal(abi.proc_null, MPI_PROC_NULL);
    assert_int_equal(abi.any_source, MPI_ANY_SOURCE);
    assert_int_equal(abi.root, MPI_ROOT);
    assert_int_equal(abi.err_in_status, MPI_ERR_IN_STATUS);
    assert_int_equal(abi.err_pending, MPI_ERR_PENDING);
    assert_int_equal(abi.in_place, (word)MPI_IN_PLACE);
    assert_int_equal(abi.status_ignore, (word)MPI_STATUS_IGNORE);
    assert_int_equal(abi.status_ignore, (word)MPI_STATUSES_IGNORE);
    assert_true(MPI_UNDEFINED < 0);
}

/* Open MPI's are copied into this executable by the loader. */
TEST(handles_are_the_headers)
{
    assert_int_equal(abi.handles[HANDLE_WORLD], (word)MPI_COMM_WORLD);
    assert_int_equal(abi.handles[HANDLE_SELF], (word)MPI_COMM_SELF);
    assert_int_equal(abi.handles[HANDLE_COMM_NULL], (word)MPI_COMM_NULL);
    assert_int_equal(abi.handles[HANDLE_REQUEST_NULL], (word)MPI_REQUEST_NULL);
    assert_int_equal(abi.handles[HANDLE_BYTE], (word)MPI_BYTE);
    assert_int_equal(abi.handles[HANDLE_DOUBLE], (word)MPI_DOUBLE);
    assert_int_equal(abi.handles[HANDLE_NO_OP], (word)MPI_NO_OP);
    assert_true(abi_request_is_idle((word)MPI_REQUEST_NULL));

    size_t sizes[] = {sizeof(MPI_Comm), sizeof(MPI_Win),      sizeof(MPI_Group),
                      sizeof(MPI_Op),   sizeof(MPI_Datatype), sizeof(MPI_Request)};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        assert_int_equal(abi.handle_size, sizes[i]);
    assert_int_equal(sizeof(MPI_File), sizeof(word));
    assert_int_equal(sizeof(MPI_Count), sizeof(int64_t));
}

TEST(statuses_are_read_as_the_header_lays_them_out)
{
    assert_int_equal(abi.status_size, sizeof(MPI_Status));
    assert_true(sizeof(MPI_Status) <= sizeof(struct status));
    assert_int_equal(abi.error_offset, offsetof(MPI_Status, MPI_ERROR));
    for (int cancelled = 0; cancelled < 2; cancelled++) {
#ifdef OPEN_MPI
        MPI_Status status = {._ucount = 0x580000007, ._cancelled = cancelled};
#else
        MPI_Status status = {.count_lo = INT32_MIN + 7, .count_hi_and_cancelled = 10 + cancelled};
#endif
        status.MPI_SOURCE = 5;
        status.MPI_TAG = 6;
        assert_int_equal(abi_status_source((word)&status), 5);
        assert_int_equal(abi_status_tag((word)&status), 6);
        assert_int_equal(abi_status_bytes((word)&status), 0x580000007);
        assert_int_equal(abi_status_is_cancelled((word)&status), cancelled);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_is_recognised_and_named),
        cmocka_unit_test(constants_are_the_headers),
        cmocka_unit_test(handles_are_the_headers),
        cmocka_unit_test(statuses_are_read_as_the_header_lays_them_out),
    };
    return cmocka_run_group_tests(tests, adopt, NULL);
}
