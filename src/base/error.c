#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/scope.h"

static const struct error no_memory = {ENOMEM, "out of memory"};

struct error *error_no_memory(void)
{
    return (struct error *)&no_memory;
}

PRINTF_LIKE(3, 0)
static struct error *error_build(int errnum, const char *cause, const char *format, va_list args)
{
    char *built;
    if (vasprintf(&built, format, args) < 0)
        return error_no_memory();
    AUTO_FREE char *context = built;
    size_t size = strlen(context) + (cause ? strlen(cause) + 2 : 0) + 1;
    struct error *error = malloc(sizeof *error + size);
    if (!error)
        return error_no_memory();
    char *message = (char *)(error + 1);
    snprintf(message, size, "%s%s%s", context, cause ? ": " : "", cause ? cause : "");
    *error = (struct error){errnum, message};
    return error;
}

struct error *error_new(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct error *error = error_build(0, NULL, format, args);
    va_end(args);
    return error;
}

struct error *error_from_errno(const char *format, ...)
{
    int errnum = errno;
    va_list args;
    va_start(args, format);
    struct error *error = error_build(errnum, strerror(errnum), format, args);
    va_end(args);
    return error;
}

struct error *error_wrap(struct error *cause, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct error *error = error_build(cause->errnum, cause->message, format, args);
    va_end(args);
    error_free(cause);
    return error;
}

void error_free(struct error *error)
{
    if (error != &no_memory)
        free(error);
}
