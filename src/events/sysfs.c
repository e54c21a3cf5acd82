#include "events/sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#include "events/spelling.h"

#define LINE_SIZE 256

static bool read_entry(const struct machine *machine, const struct core_pmu *pmu,
                       const char *folder, const char *name, char line[LINE_SIZE])
{
    char file[LINE_SIZE];
    snprintf(file, sizeof file, "%s/%.200s", folder, name);
    for (char *at = file; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    /* With a dot it is an event's unit or scale. */
    return !strpbrk(name, "./") && machine_pmu_file(machine, pmu->name, file, line, LINE_SIZE);
}

bool sysfs_has_event(const struct machine *machine, const struct core_pmu *pmu, const char *name)
{
    char line[LINE_SIZE];
    return read_entry(machine, pmu, "events", name, line);
}

/* Spreads `value` over the bits that a format such as "config:0-7,32-35" names. */
static bool place(char *format, uint64_t value, struct encoding *encoding)
{
    uint64_t *field = text_starts_with(format, "config:")    ? &encoding->config
                      : text_starts_with(format, "config1:") ? &encoding->config1
                      : text_starts_with(format, "config2:") ? &encoding->config2
                                                             : NULL;
    if (!field)
        return false;
    for (char *at = strchr(format, ':'); *at == ':' || *at == ',';) {
        unsigned long first = strtoul(at + 1, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long bit = first; bit <= last && bit < 64; bit++, value >>= 1)
            *field = (*field & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return !value;
}

/* FIELD=NUMBER, or FIELD for 1. */
static struct error *set_field(const struct machine *machine, const struct core_pmu *pmu,
                               char *term, struct encoding *encoding)
{
    const char *field = strsep(&term, "="), *number = term ? term : "1";
    char format[LINE_SIZE];
    if (!strcmp(field, "config") || !strcmp(field, "config1") || !strcmp(field, "config2"))
        snprintf(format, sizeof format, "%s:0-63", field);
    else if (!read_entry(machine, pmu, "format", field, format))
        return error_new("%s has no event or field '%s'; they are listed in "
                         "/sys/bus/event_source/devices/%s, under events and format",
                         pmu->name, field, pmu->name);
    char *end;
    errno = 0;
    uint64_t value = strtoull(number, &end, strncasecmp(number, "0x", 2) ? 10 : 16);
    if (!isdigit((unsigned char)*number) || *end || errno || !place(format, value, encoding))
        return error_new("%s takes a number that fits %s, not '%s'", field, format, number);
    return NULL;
}

struct error *sysfs_encode(const struct machine *machine, const struct core_pmu *pmu,
                           const char *terms, struct encoding *encoding)
{
    *encoding = (struct encoding){.type = pmu->type};
    char copy[EVENT_NAME_SIZE], named[LINE_SIZE];
    snprintf(copy, sizeof copy, "%s", terms);
    for (char *rest = copy, *term; (term = strtok_r(rest, ", ", &rest));) {
        char *fields = read_entry(machine, pmu, "events", term, named) ? named : term;
        for (char *field; (field = strtok_r(fields, ",", &fields));)
            TRY(set_field(machine, pmu, field, encoding));
    }
    return NULL;
}
