#include "remarks/readers.h"

struct error *clang_record_read(struct record *record, const char *path, const char *folder)
{
    (void)record, (void)path, (void)folder;
    return error_new("cannot be read, since this prof-report was built without libyaml");
}
