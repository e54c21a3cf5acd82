/*
 * The one error type. A function that can fail returns `struct error *`: NULL for success,
 * otherwise an error that the caller owns and must pass on or free.
 */
#ifndef RANKPROF_BASE_ERROR_H
#define RANKPROF_BASE_ERROR_H

#define MUST_USE __attribute__((warn_unused_result))
#define NEVER_NULL __attribute__((returns_nonnull))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

struct error {
    int errnum;          /* errno, or 0 if no system call failed */
    const char *message; /* for people; no full stop or newline at the end */
};

MUST_USE NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_new(const char *format, ...);

/* Appends the text of errno. */
MUST_USE NEVER_NULL PRINTF_LIKE(1, 2) struct error *error_from_errno(const char *format, ...);

/* Puts context before `cause`, and frees it. */
MUST_USE NEVER_NULL PRINTF_LIKE(2, 3) struct error *error_wrap(struct error *cause,
                                                               const char *format, ...);

/* Allocates nothing. */
MUST_USE NEVER_NULL struct error *error_no_memory(void);

/* Accepts NULL. */
void error_free(struct error *error);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *try_error = (call);                                                          \
        if (try_error)                                                                             \
            return try_error;                                                                      \
    } while (0)

#endif
