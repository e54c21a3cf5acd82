#include "export/words.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>

#include "base/scope.h"
#include "output/printable.h"

#define MOST_SPANS 64
#define LONGEST_IDENTIFIER 200

struct error *words_print_plain(FILE *file, const char *text)
{
    AUTO_FREE char *line = NULL;
    TRY(printable_line(text, &line));
    fputs(line, file);
    return NULL;
}

struct error *words_print_xml(FILE *file, const char *text)
{
    AUTO_FREE char *line = NULL;
    TRY(printable_line(text, &line));
    for (const char *at = line; *at; at++) {
        const char *entity = *at == '&'   ? "&amp;"
                             : *at == '<' ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '"' ? "&quot;"
                                          : NULL;
        if (entity)
            fputs(entity, file);
        else
            fputc(*at, file);
    }
    return NULL;
}

struct error *words_print_json(FILE *file, const char *text)
{
    AUTO_FREE char *line = NULL;
    TRY(printable_line(text, &line));
    json_t *string = json_string(line);
    AUTO_FREE char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    if (!quoted)
        return error_no_memory();
    fputs(quoted, file);
    return NULL;
}

static struct error *add_spans(struct text_vector *remarks, const char *option,
                               const struct spans *spans)
{
    AUTO_FREE char *list = NULL;
    if (!spans->count)
        return NULL;
    TRY(spans_format(spans, MOST_SPANS, &list));
    return text_list_add(remarks, "Selection: %s %s", option, list);
}

struct error *words_add_remarks(struct text_vector *remarks, const struct profile *profile)
{
    const struct selection *selection = profile->selection;
    TRY(text_list_add(remarks, "Launch: %s", profile->launch->name));
    TRY(add_spans(remarks, "--rank", &selection->ranks));
    TRY(add_spans(remarks, "--thread", &selection->threads));
    if (selection->timed && isinf(selection->window.to))
        TRY(text_list_add(remarks, "Selection: --time %g:", selection->window.from));
    else if (selection->timed)
        TRY(text_list_add(remarks, "Selection: --time %g:%g", selection->window.from,
                          selection->window.to));
    if (selection->region)
        TRY(text_list_add(remarks, "Selection: --region %s", selection->region));
    vector_for_each (warning, &profile->quality.warnings)
        TRY(text_list_add(remarks, "Warning: %s", *warning));
    return NULL;
}

static bool is_listed(const struct text_vector *names, const char *name)
{
    vector_for_each (other, names)
        if (!strcasecmp(*other, name))
            return true;
    return false;
}

struct error *words_add_identifier(struct text_vector *names, const char *name, const char *allowed)
{
    char plain[LONGEST_IDENTIFIER + 1];
    size_t length = 0;
    if (!isalpha((unsigned char)*name))
        plain[length++] = 'E';
    for (; *name && length < LONGEST_IDENTIFIER; name++)
        if (isalnum((unsigned char)*name) || strchr(allowed, *name))
            plain[length++] = *name;
        else if (*allowed)
            plain[length++] = *allowed;
    plain[length] = '\0';
    AUTO_FREE char *unique = NULL;
    TRY(text_set(&unique, "%s", plain));
    for (unsigned number = 2; is_listed(names, unique); number++)
        TRY(text_set(&unique, "%s%u", plain, number));
    return text_list_add(names, "%s", unique);
}
