#include "events/spelling.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b) ||
           (strchr("-_", a) && strchr("-_", b));
}

/* How many letters must be added, dropped, changed or swapped with their neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][EVENT_NAME_SIZE];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void spelling_offer(struct spelling *spelling, const char *name)
{
    size_t length = strlen(name), typed = strlen(spelling->typed);
    if (length >= sizeof spelling->matches[0].name)
        return;
    for (size_t i = 0; i < spelling->count; i++)
        if (!strcasecmp(spelling->matches[i].name, name))
            return;
    size_t limit = 1 + typed / 5;
    size_t distance = MAX(length, typed) - MIN(length, typed) > limit
                          ? SIZE_MAX
                          : edit_distance(name, length, spelling->typed, typed);
    if (distance > limit) {
        /* A part of a name, such as TOT_CYC, ranks after the slips of the hand. */
        if (typed < 3 || !strcasestr(name, spelling->typed))
            return;
        distance = limit + 1;
    }
    size_t at = spelling->count;
    for (; at && spelling->matches[at - 1].distance > distance; at--)
        if (at < SPELLING_MATCHES)
            spelling->matches[at] = spelling->matches[at - 1];
    if (at == SPELLING_MATCHES)
        return;
    memcpy(spelling->matches[at].name, name, length + 1);
    spelling->matches[at].distance = distance;
    spelling->count = MIN(spelling->count + 1, SPELLING_MATCHES);
}

struct error *spelling_advise(const struct spelling *spelling, char **advice)
{
    if (!spelling->count)
        return text_set(advice, "'prof-run --list-events' shows the names");
    size_t count = 1;
    while (count < spelling->count &&
           spelling->matches[count].distance == spelling->matches[0].distance)
        count++;
    TRY(text_set(advice, "did you mean %s", spelling->matches[0].name));
    for (size_t i = 1; i < count; i++)
        TRY(text_set(advice, "%s%s%s", *advice, i + 1 < count ? ", " : " or ",
                     spelling->matches[i].name));
    return text_set(advice, "%s?", *advice);
}
