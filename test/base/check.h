/* cmocka with the headers that it needs first, and assertions on `struct error *`. */
#ifndef RANKPROF_TEST_BASE_CHECK_H
#define RANKPROF_TEST_BASE_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* cmocka does not declare that a failure never returns, which the analyzer must know. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        struct error *unexpected = (call);                                                         \
        REQUIRE(!unexpected, "%s", unexpected->message);                                           \
    } while (0)

/* The call fails, and its message holds `words`. */
#define assert_refused(call, words)                                                                \
    do {                                                                                           \
        struct error *refusal = (call);                                                            \
        REQUIRE(refusal, "no error; expected \"%s\"", words);                                      \
        REQUIRE(strstr(refusal->message, words), "\"%s\" lacks \"%s\"", refusal->message, words);  \
        error_free(refusal);                                                                       \
    } while (0)

#endif
