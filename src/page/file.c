/* Writes a page under a name of its own, and gives it the final one only when whole. */
#include <fcntl.h>
#include <signal.h>

#include "base/scope.h"
#include "pack/destination.h"
#include "page/page.h"

#define DOCTYPE "<!DOCTYPE html"

static bool is_web_page(const char *path)
{
    char start[sizeof DOCTYPE] = "";
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read(fd, start, strlen(DOCTYPE)) > 0 && !strcasecmp(start, DOCTYPE);
}

static const struct destination destination = {
    .noun = "a web page",
    .usage = "--html takes the file to write, and then the profile",
    .recognises = is_web_page,
};

struct error *page_check_path(const char *path)
{
    return destination_check(&destination, path);
}

static struct error *replace(const struct page *page, const char *path)
{
    AUTO(draft) struct draft draft = {0};
    TRY(draft_init(&draft, path, false));
    for (size_t done = 0; done < page->html.size;) {
        ssize_t wrote = write(draft.fd, page->html.bytes + done, page->html.size - done);
        if (wrote < 0)
            return error_cannot_write(path);
        done += (size_t)wrote;
    }
    return destination_publish(&destination, &draft);
}

struct error *page_save(const struct page *page, const char *path)
{
    /* Writing takes a moment, so signals can wait until no draft would be left behind. */
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGHUP);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    struct error *error = replace(page, path);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
