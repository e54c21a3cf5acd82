/* This rank's place in the profile folder. */
#ifndef RANKPROF_RECORD_STORE_H
#define RANKPROF_RECORD_STORE_H

#include "format/writer.h"
#include "record/identity.h"

struct store {
    char *folder; /* the launch's */
    char *path;   /* the rank file's; NULL unless the store is open */
    struct rank_writer writer;
};

/* Creates a new rank file. If the name is taken, the launch goes on as NAME.2, NAME.3 and so on. */
MUST_USE struct error *store_init(struct store *store, const char *output,
                                  const struct identity *identity);
void store_deinit(struct store *store);

bool store_was_removed(const struct store *store);

/* Removes our file and, if they are then empty, the folders: for a program that never started. */
void store_discard(const struct store *store, const char *output);

#endif
