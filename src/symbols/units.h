/*
 * A module's DWARF, indexed a unit at a time and on first use: libdw alone walks a unit again for
 * every address and for every question about an entry's parent.
 */
#ifndef RANKPROF_SYMBOLS_UNITS_H
#define RANKPROF_SYMBOLS_UNITS_H

#include "base/text.h"
#include "symbols/entries.h"
#include "symbols/lines.h"

/* A unit whose entries nest deeper counts as damaged. */
#define DEEPEST_SCOPE 1000

/* A function, an inlined call, or what can qualify a name: a namespace, module or class. */
struct scope {
    void *entry;
    uint32_t parent; /* index plus 1, or 0 */
};

DEFINE_VECTOR(scopes, struct scope);
DEFINE_MAP(unit_paths, uint64_t, const char *);

struct unit {
    Dwarf_Die root;     /* in the .dwo file, if the unit is split and that was found */
    Dwarf_Die skeleton; /* has the line table; the same as `root` unless the unit is split */
    bool has_scopes, has_lines; /* whether these were read yet */
    struct scopes scopes;       /* in the order of the file */
    struct ranges extents;      /* of functions and inlined calls; the value indexes `scopes` */
    struct line_table lines;
    struct unit_paths paths; /* by file number */
    const char *problem;     /* that a look-up in it has met, or NULL */
};

DEFINE_VECTOR(unit_roots, Dwarf_Die);
DEFINE_MAP(unit_map, const void *, struct unit *); /* by Dwarf_CU */

/* All zeroes has no units. */
struct units {
    uint64_t built;
    const struct ranges *code;
    struct text_pool *texts;
    struct text_vector *tried; /* a list that gains the paths of .dwo files */
    struct cursor line_programs;
    struct unit_roots roots;
    struct ranges extents; /* the value indexes `roots` */
    struct unit_map opened;
    /* What has gone wrong since these were cleared. Whatever is intact is still used. */
    bool damaged;
    const char *missing_dwo;
};

/* `built` is the binary's files_time. The arguments must outlive `units`. */
MUST_USE struct error *units_init(struct units *units, Dwarf *dwarf, uint64_t built,
                                  const struct ranges *code, struct text_pool *texts,
                                  struct text_vector *tried);
void units_deinit(struct units *units);

/* A unit with its scopes and lines read. It stays in place. */
MUST_USE struct error *units_read(struct units *units, Dwarf_CU *cu, struct unit **unit);

/* The same, for the unit with the code at `address`; or NULL. */
MUST_USE struct error *units_find(struct units *units, uint64_t address, struct unit **unit);

/* The scope that `entry`, itself a scope, lies in. Clears `*found` at the top of its unit. */
MUST_USE struct error *units_parent(struct units *units, Dwarf_Die *entry, Dwarf_Die *parent,
                                    bool *found);

/* The interned path of a file number in a unit, or NULL. */
MUST_USE struct error *units_path(struct units *units, Dwarf_CU *cu, uint64_t number,
                                  const char **path);

/* The same for an attribute that holds a file number. */
MUST_USE struct error *units_entry_path(struct units *units, Dwarf_Die *entry, unsigned attribute,
                                        const char **path);

/* The innermost function or inlined call at `address`, or NULL. */
const struct scope *unit_scope_at(const struct unit *unit, uint64_t address);
const struct scope *unit_scope_parent(const struct unit *unit, const struct scope *scope);
Dwarf_Die unit_scope_entry(const struct unit *unit, const struct scope *scope);

#endif
