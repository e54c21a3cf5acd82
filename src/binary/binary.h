/* Facts about an ELF file that the recorder and the report must see alike. */
#ifndef RANKPROF_BINARY_BINARY_H
#define RANKPROF_BINARY_BINARY_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define BINARY_ID_SIZE 129

/* What tells this build from every other: its build id in hex or, if it has none, "SIZE-MTIME" of
 * the file in hex. A copy must keep the modification time to keep such an id. */
void binary_id(Elf *elf, const struct stat *status, char id[BINARY_ID_SIZE]);

/* Where functions start, by the search table in .eh_frame_hdr, which survives stripping. It points
 * into the Elf, and is empty if there is no such table. */
struct function_starts {
    const uint8_t *table;
    size_t count;
    uint64_t base;
};

struct function_starts function_starts_of(Elf *elf);

/* The last start at or before `address`, or 0. The table has no sizes: code without unwind
 * information gets the start of the function before it. */
uint64_t function_starts_find(const struct function_starts *starts, uint64_t address);

/* The first start after `address`, or UINT64_MAX. */
uint64_t function_starts_next(const struct function_starts *starts, uint64_t address);

/* Whether a path belongs to the operating system's packages. */
bool binary_path_is_system(const char *path);

#endif
