#include "check.h"

#include <errno.h>
#include <fcntl.h>

#include "base/scope.h"

TEST(context_goes_before_the_cause_and_keeps_its_errno)
{
    errno = ENOENT;
    struct error *cause = error_from_errno("cannot open %s", "100%s");
    AUTO_ERROR struct error *error = error_wrap(cause, "rank %d", 3);
    assert_string_equal(error->message, "rank 3: cannot open 100%s: No such file or directory");
    assert_int_equal(error->errnum, ENOENT);
}

TEST(plain_error_ignores_a_stale_errno)
{
    errno = EIO;
    AUTO_ERROR struct error *error = error_new("%d ranks", 2);
    assert_string_equal(error->message, "2 ranks");
    assert_int_equal(error->errnum, 0);
}

TEST(lack_of_memory_can_be_freed_and_wrapped)
{
    error_free(error_no_memory());
    AUTO_ERROR struct error *error = error_wrap(error_no_memory(), "loading");
    assert_string_equal(error->message, "loading: out of memory");
    assert_int_equal(error->errnum, ENOMEM);
}

/* `*fd` gets a descriptor that outlives the call only if `step` is no error. */
static struct error *open_then(struct error *step, int *fd)
{
    AUTO_CLOSE int guarded = open("/", O_RDONLY);
    *fd = guarded;
    TRY(step);
    *fd = take_fd(&guarded);
    return NULL;
}

TEST(guard_releases_on_failure_what_was_not_taken)
{
    int fd;
    assert_refused(open_then(error_new("no luck"), &fd), "no luck");
    assert_true(fd >= 0 && close(fd) < 0 && errno == EBADF);
    assert_ok(open_then(NULL, &fd));
    assert_int_equal(close(fd), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_goes_before_the_cause_and_keeps_its_errno),
        cmocka_unit_test(plain_error_ignores_a_stale_errno),
        cmocka_unit_test(lack_of_memory_can_be_freed_and_wrapped),
        cmocka_unit_test(guard_releases_on_failure_what_was_not_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
