/* --export otf2 in a build without the library. */
#include "export/export.h"

const struct exporter otf2_exporter = {
    .name = "otf2",
    .suffix = ".otf2",
    .unavailable = "this build has no libotf2; install it (libopen-trace-format2-dev, or a module "
                   "with otf2-config) and build again, or use --export perfetto",
};
