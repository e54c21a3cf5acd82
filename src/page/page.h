/* A launch as one web page: the script and styles of web/, around data that fits its limit. */
#ifndef RANKPROF_PAGE_PAGE_H
#define RANKPROF_PAGE_PAGE_H

#include "profile/profile.h"

struct page_request {
    const struct launch *launch;
    const struct selection *selection;
    const struct text_vector *source_folders;
    void (*progress)(void *context, size_t done, size_t all);
    void *context;
    bool no_trace;
};

/* All zeroes is an empty one. */
struct page {
    struct buffer html;
    size_t ranks, source_lines, source_files;
    struct text_vector warnings;
};

void page_deinit(struct page *page);

/* Fills an empty page. */
MUST_USE struct error *page_make(struct page *page, const struct page_request *request);

/* Fails if writing to `path` would replace anything but a web page or an empty file. */
MUST_USE struct error *page_check_path(const char *path);

/* Whole or not at all. */
MUST_USE struct error *page_save(const struct page *page, const char *path);

#endif
