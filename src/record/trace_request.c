#include "record/trace_request.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

#define LEAST_LIMIT (16 * KIB)

static struct error *parse_limit(const char *text, uint64_t *limit)
{
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    const bool is_plain = end > text && strspn(text, "0123456789.") == (size_t)(end - text);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        bytes *= (double)(KIB << 10 * (unit - units));
        end += end[1] == 'i' ? 2 : 1;
    }
    if (!is_plain || (*end && strcasecmp(end, "B") != 0))
        return error_new("--trace-limit takes a size for each rank, such as 500M or 2G, not '%s'",
                         text);
    *limit = (uint64_t)MIN(bytes, 0x1p62);
    return *limit < LEAST_LIMIT
               ? error_new("--trace-limit must be 16K or more, as in 500M, and '%s' is less", text)
               : NULL;
}

struct error *trace_request_resolve(struct trace_request *request, const struct identity *identity)
{
    request->limit = UINT64_MAX;
    if (request->limit_text)
        TRY(parse_limit(request->limit_text, &request->limit));
    TRY(trace_filter_parse(request->filter_text, identity->rank, identity->ranks,
                           &request->filter));
    request->is_wanted |= request->limit_text || request->filter_text;
    request->is_wanted &= request->filter.wants_rank;
    return NULL;
}
