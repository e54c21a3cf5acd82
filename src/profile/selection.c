#include "profile/selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/buffer.h"
#include "base/scope.h"

#define SPANS_IN_A_SENTENCE 8

static bool take_number(const char **at, uint32_t *number)
{
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    unsigned long long value = strtoull(*at, &end, 10);
    *at = end;
    *number = (uint32_t)value;
    return value <= UINT32_MAX;
}

struct error *spans_parse(struct spans *spans, const char *text)
{
    for (const char *at = text;; at++) {
        struct span span;
        if (!take_number(&at, &span.first))
            break;
        span.last = span.first;
        if (*at == '-') {
            at++;
            if (!take_number(&at, &span.last) || span.last < span.first)
                break;
        }
        TRY(spans_push(spans, span));
        if (!*at)
            return NULL;
        if (*at != ',')
            break;
    }
    return error_new("'%s' is not a list of numbers such as 0,4-7", text);
}

struct error *spans_add(struct spans *spans, uint32_t number)
{
    if (!spans->count || number > spans->items[spans->count - 1].last + 1)
        return spans_push(spans, (struct span){number, number});
    spans->items[spans->count - 1].last = number;
    return NULL;
}

uint64_t spans_size(const struct spans *spans)
{
    uint64_t size = 0;
    vector_for_each (span, spans)
        size += (uint64_t)span->last - span->first + 1;
    return size;
}

bool spans_admit(const struct spans *spans, uint32_t number)
{
    vector_for_each (span, spans)
        if (span->first <= number && number <= span->last)
            return true;
    return !spans->count;
}

struct error *spans_format(const struct spans *spans, size_t limit, char **text)
{
    AUTO(buffer) struct buffer list = {0};
    for (size_t i = 0; i < MIN(spans->count, limit); i++) {
        struct span span = spans->items[i];
        char part[sizeof ",4294967295"];
        buffer_add(&list, part, (size_t)sprintf(part, "%s%u", i ? "," : "", span.first));
        if (span.last > span.first)
            buffer_add(&list, part, (size_t)sprintf(part, "-%u", span.last));
    }
    buffer_add_string(&list, spans->count > limit ? ",..." : "");
    return list.failed ? error_no_memory() : text_set(text, "%s", (const char *)list.bytes);
}

struct error *spans_name_ranks(const struct spans *spans, char **text)
{
    if (spans->count > SPANS_IN_A_SENTENCE) {
        TRY(spans_format(spans, SPANS_IN_A_SENTENCE / 2, text));
        return text_set(text, "%" PRIu64 " ranks (%s)", spans_size(spans), *text);
    }
    TRY(spans_format(spans, SPANS_IN_A_SENTENCE, text));
    return text_set(text, "%s %s", spans_size(spans) == 1 ? "rank" : "ranks", *text);
}

/* Leaves `*seconds` alone if there is nothing before `stop`. */
static bool take_seconds(const char *text, char stop, double *seconds)
{
    if (*text == stop)
        return true;
    char *end;
    *seconds = strtod(text, &end);
    return end != text && *end == stop && isfinite(*seconds) && *seconds >= 0;
}

struct error *window_parse(struct window *window, const char *text)
{
    const char *colon = strchr(text, ':');
    *window = (struct window){0, INFINITY};
    if (!colon || !take_seconds(text, ':', &window->from) ||
        !take_seconds(colon + 1, '\0', &window->to))
        return error_new("'%s' is not FROM:TO in seconds, such as 2.5:10, 60: or :30", text);
    if (window->to <= window->from)
        return error_new("'%s' does not end after it starts", text);
    return NULL;
}

void selection_deinit(struct selection *selection)
{
    spans_deinit(&selection->ranks);
    spans_deinit(&selection->threads);
    text_list_deinit(&selection->user_code);
}
