/* The writer of an archive's global definitions. Each must follow those that it refers to. */
#ifndef RANKPROF_EXPORT_TIMELINE_OTF2_DICTIONARY_H
#define RANKPROF_EXPORT_TIMELINE_OTF2_DICTIONARY_H

#include "export/timeline/otf2_archive.h"

DEFINE_MAP(otf2_strings, const char *, bool); /* interned */

struct dictionary {
    struct archive *archive;
    OTF2_GlobalDefWriter *writer;
    struct text_pool texts;
    struct otf2_strings strings;
    uint32_t groups; /* so far */
};

/* The id of a text, which it defines if need be. */
MUST_USE PRINTF_LIKE(3, 4) struct error *define_string(struct dictionary *dictionary,
                                                       OTF2_StringRef *id, const char *format, ...);

/* Hosts, processes and threads, and then the communicators and teams that they make. */
MUST_USE struct error *define_system(struct dictionary *dictionary);

/* Calls the library's writer of that name. */
#define DEFINE(dictionary, what, ...)                                                              \
    TRY_OTF2((dictionary)->archive,                                                                \
             OTF2_GlobalDefWriter_Write##what((dictionary)->writer, __VA_ARGS__))

/* A last argument that version 3 added. */
#if OTF2_VERSION_MAJOR >= 3
#define SINCE_3(argument) , argument
#else
#define SINCE_3(argument)
#endif

#endif
