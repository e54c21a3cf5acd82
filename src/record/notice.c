#include "record/notice.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/scope.h"
#include "record/clock.h"

#define MESSAGE_SIZE (PATH_MAX + 512)
#define FORMAT_MESSAGE(message, format)                                                            \
    char message[MESSAGE_SIZE];                                                                    \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    vsnprintf(message, MESSAGE_SIZE, format, args);                                                \
    va_end(args)

void notice_print(const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    fprintf(stderr, "prof-run: %s\n", message);
}

/* The first rank to create a marker speaks. Where none can be created, rank 0 does. */
static bool claim_in_job(const struct notices *notices, enum topic topic)
{
    if (notices->folder && notices->identity->ranks != 1) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/.warned-%d", notices->folder, topic);
        AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0 || errno == EEXIST)
            return fd >= 0;
    }
    return notices->identity->rank == 0;
}

void notice_warn(struct notices *notices, enum topic topic, const char *format, ...)
{
    if (notices->raised >> topic & 1)
        return;
    notices->raised |= 1U << topic;
    FORMAT_MESSAGE(message, format);
    if (notices->notes)
        error_free(text_list_add(notices->notes, "%s", message));
    if (!claim_in_job(notices, topic))
        return;
    if (notices->identity->ranks == 1)
        notice_print("%s", message);
    else
        notice_print("%s (first seen on rank %u)", message, notices->identity->rank);
}

void notice_fatal(const struct identity *identity, const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    if (identity->ranks == 1) {
        notice_print("%s", message);
        return;
    }
    /* An abstract socket's name is a lock that leaves no file behind. Nothing listens on it. */
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "prof-run-%s", identity->launch);
    AUTO_CLOSE int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (!bind(lock, (struct sockaddr *)&name, sizeof name) || errno != EADDRINUSE)
        notice_print("%s", message);
    /* The speaker holds the lock for late ranks. The others' end would have it killed. */
    clock_sleep(SECOND);
}
