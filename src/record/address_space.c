#include "record/address_space.h"

#include "base/scope.h"
#include "record/procfs.h"
#include "record/turns.h"

void address_space_deinit(struct address_space *space)
{
    mappings_deinit(&space->all);
    space->edition = 0;
}

/* The index of the first mapping that ends above the address. */
static size_t first_ending_above(const struct address_space *space, uint64_t address)
{
    size_t low = 0;
    for (size_t high = space->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->all.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct mapping *mapping_at(const struct address_space *space, uint64_t address)
{
    size_t index = first_ending_above(space, address);
    return index < space->all.count && space->all.items[index].start <= address
               ? &space->all.items[index]
               : NULL;
}

struct error *address_space_map(struct address_space *space, struct mapping mapping)
{
    static uint32_t editions;
    space->edition = ++editions;
    TRY(mappings_reserve(&space->all, space->all.count + 2));
    size_t first = first_ending_above(space, mapping.start), after = first;
    while (after < space->all.count && space->all.items[after].start < mapping.end)
        after++;

    /* The overlapped ones give way to: what is left before, the new one, what is left after. */
    struct mapping pieces[3];
    size_t count = 0;
    if (after > first && space->all.items[first].start < mapping.start) {
        pieces[count] = space->all.items[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (after > first && space->all.items[after - 1].end > mapping.end) {
        pieces[count] = space->all.items[after - 1];
        pieces[count].offset += mapping.end - pieces[count].start;
        pieces[count++].start = mapping.end;
    }
    memmove(space->all.items + first + count, space->all.items + after,
            (space->all.count - after) * sizeof mapping);
    memcpy(space->all.items + first, pieces, count * sizeof mapping);
    space->all.count = space->all.count - (after - first) + count;
    return NULL;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   NAME"; false unless it is executable. */
static bool parse_line(char *line, struct mapping *mapping, const char **name)
{
    char *at = line;
    *mapping = (struct mapping){.start = strtoull(at, &at, 16)};
    if (*at != '-')
        return false;
    mapping->end = strtoull(at + 1, &at, 16);
    if (strlen(at) < 6 || at[3] != 'x')
        return false;
    mapping->offset = strtoull(at + 5, &at, 16);
    if (!*at || !(at = strchr(at + 1, ' ')))
        return false;
    mapping->inode = strtoull(at, &at, 10);
    *name = at + strspn(at, " ");
    return true;
}

struct error *address_space_reload(struct address_space *space, struct module_vector *modules,
                                   pid_t pid)
{
    turns_enforce();
    AUTO(buffer) struct buffer maps = {0};
    if (!procfs_read(pid, "maps", &maps) || !maps.size)
        return NULL;
    AUTO(address_space) struct address_space fresh = {0};
    char *rest = (char *)maps.bytes;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mapping mapping;
        const char *name;
        if (!parse_line(line, &mapping, &name))
            continue;
        /* Its file may have been replaced since, so keep the one we opened in time. */
        const struct mapping *known = mapping_at(space, mapping.start);
        if (known && known->inode == mapping.inode && mapping.inode &&
            known->start - known->offset == mapping.start - mapping.offset)
            mapping.module = known->module;
        else
            TRY(modules_get(modules, pid, name, mapping.inode, &mapping.module));
        TRY(address_space_map(&fresh, mapping));
    }
    address_space_deinit(space);
    *space = fresh;
    fresh = (struct address_space){0};
    return NULL;
}

bool address_space_locate(struct address_space *space, uint64_t address, struct site *site)
{
    struct mapping *mapping = mapping_at(space, address);
    if (!mapping)
        return false;
    if (!mapping->bias_known) {
        mapping->bias =
            module_bias(mapping->module, mapping->offset, mapping->end - mapping->start);
        mapping->bias_known = true;
    }
    *site = (struct site){&mapping->module->code,
                          address - mapping->start + mapping->offset + mapping->bias};
    return true;
}
