/* Where an ELF file keeps its code, and how unwind information divides that into functions. */
#ifndef RANKPROF_SYMBOLS_SECTIONS_H
#define RANKPROF_SYMBOLS_SECTIONS_H

#include <gelf.h>

#include "base/cursor.h"
#include "symbols/ranges.h"

/* "" if it has none. */
const char *section_name(Elf *elf, Elf_Scn *section);

/* NULL if `elf` is NULL, or if no section of that name has content. */
Elf_Scn *section_named(Elf *elf, const char *name);

/* A section of debug information, such as "line", under either of its names. */
Elf_Scn *section_of_dwarf(Elf *elf, const char *kind);

/* Empty if `section` is NULL or unreadable. */
struct cursor section_bytes(Elf_Scn *section);

/* The name that programs link a shared library by, or NULL. */
const char *sections_soname(Elf *elf);

/* Executable sections. A range's value is the section's index. */
MUST_USE struct error *sections_list_code(Elf *elf, struct ranges *code);

/* The extent of each function in .eh_frame, which survives stripping. Unlike the search table in
 * .eh_frame_hdr it has sizes, and static programs have it too. */
MUST_USE struct error *sections_list_frames(Elf *elf, const struct ranges *code,
                                            struct ranges *frames);

#endif
