/* The tables that pprof's samples refer to: strings, binaries, functions and locations. */
#ifndef RANKPROF_EXPORT_PPROF_TABLES_H
#define RANKPROF_EXPORT_PPROF_TABLES_H

#include "export/protobuf.h"
#include "export/sheet.h"

/* The numbers of the fields, from profile.proto. */
/* clang-format off */
enum {
    PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_MAPPING = 3, PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5, PROFILE_STRING = 6, PROFILE_TIME = 9, PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11, PROFILE_PERIOD = 12, PROFILE_COMMENT = 13, PROFILE_DEFAULT_TYPE = 14,
    TYPE_NAME = 1, TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3,
    LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3, LABEL_UNIT = 4,
    MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINED = 10,
    LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4,
    LINE_FUNCTION = 1, LINE_NUMBER = 2,
    FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_SYMBOL = 3, FUNCTION_FILE = 4, FUNCTION_LINE = 5,
};
/* clang-format on */

/* pprof's lines have no file, so a function with lines in two files is two of them. */
struct function_key {
    const char *file;
    uint64_t function;
};

DEFINE_MAP(string_ids, const char *, bool);
DEFINE_MAP(function_ids, struct function_key, bool);
DEFINE_MAP(mapping_ids, const void *, bool); /* by module */
DEFINE_MAP(chain_ids, struct chain_key, bool);

/* The frame in which a path ends: a function, and the calls inlined into it. */
struct frame {
    uint32_t location; /* 0 until it is needed */
    uint32_t caller;   /* a path */
};

DEFINE_VECTOR(frames, struct frame);

/* Strings, functions and locations go to `out` when first used, before the `message` that does. */
struct pprof_writer {
    struct profile *profile;
    const struct sheet *sheet;
    struct buffer out, message;
    struct string_ids strings;
    struct function_ids functions;
    struct mapping_ids mappings;
    struct chain_ids inlined;   /* pairs of places */
    struct chain_ids locations; /* an inner chain's id or 0, and a place; true once written */
    struct frames frames;       /* by path */
};

/* For a writer that has its first two members, and zeroes. */
MUST_USE struct error *pprof_writer_prepare(struct pprof_writer *writer);
void pprof_writer_deinit(struct pprof_writer *writer);

/* Adds a field with the string's index to `message`, unless that is NULL. NULL is the text "". */
MUST_USE struct error *pprof_add_string(struct pprof_writer *writer, struct buffer *message,
                                        uint32_t field, const char *text);

/* Moves a message into the profile. */
void pprof_send(struct pprof_writer *writer, uint32_t field, struct buffer *message);

MUST_USE struct error *pprof_find_mapping(struct pprof_writer *writer, const struct module *module,
                                          uint64_t *id);

/* Fills in the path's entry in `frames`. */
MUST_USE struct error *pprof_find_frame(struct pprof_writer *writer, uint32_t path);

#endif
