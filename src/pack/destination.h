/* Keeps what prof-report writes from replacing a profile, or anything else that is not its like. */
#ifndef RANKPROF_PACK_DESTINATION_H
#define RANKPROF_PACK_DESTINATION_H

#include "base/draft.h"

struct destination {
    const char *noun;  /* such as "a web page" */
    const char *usage; /* for one who named the profile in its place */
    bool is_folder;
    bool (*recognises)(const char *path); /* one of its like; can be NULL */
};

/* Fails unless `path` can be written, and is new, empty or recognised. */
MUST_USE struct error *destination_check(const struct destination *destination, const char *path);

/* Closes the draft and gives it its name, unless something else has taken that meanwhile. */
MUST_USE struct error *destination_publish(const struct destination *destination,
                                           struct draft *draft);

#endif
