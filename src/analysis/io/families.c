#include "analysis/io/families.h"

#define DIGITS "0123456789"

/* Of the number at the start, such as 12, 0.25 or 1e-05; 0 if there is none. */
static size_t number_length(const char *text)
{
    size_t length = strspn(text, DIGITS);
    if (length && text[length] == '.' && strspn(text + length + 1, DIGITS))
        length += 1 + strspn(text + length + 1, DIGITS);
    if (length && text[length] == 'e' && (text[length + 1] == '-' || text[length + 1] == '+') &&
        strspn(text + length + 2, DIGITS))
        length += 2 + strspn(text + length + 2, DIGITS);
    return length;
}

static uint64_t bit_of(unsigned number)
{
    return UINT64_C(1) << MIN(number, 63);
}

uint64_t family_key(const char *path)
{
    uint64_t key = 0;
    while (*path) {
        const size_t length = strcspn(path, DIGITS);
        key = scramble(key ^ hash_bytes(path, length)) + (path[length] ? 1 : 2);
        path += length + number_length(path + length);
    }
    return key;
}

struct error *family_add(struct file_family *family, const char *path)
{
    if (!family->first)
        return text_set(&family->first, "%s", path);
    const char *first = family->first;
    for (unsigned number = 0; *first && *path; number++) {
        first += strcspn(first, DIGITS);
        path += strcspn(path, DIGITS);
        const size_t first_length = number_length(first), length = number_length(path);
        if (length != first_length || memcmp(first, path, length) != 0)
            family->varied |= bit_of(number);
        first += first_length;
        path += length;
    }
    return NULL;
}

void family_deinit(struct file_family *family)
{
    free(family->first);
}

struct error *family_describe(const struct file_family *family, char **text)
{
    TRY(text_set(text, "%s", family->first));
    char *to = *text;
    const char *from = family->first;
    for (unsigned number = 0; *from; number++) {
        const size_t plain = strcspn(from, DIGITS), length = number_length(from + plain);
        const bool varies = length && (family->varied & bit_of(number));
        to = mempcpy(to, from, varies ? plain : plain + length);
        if (varies)
            *to++ = '*';
        from += plain + length;
    }
    *to = '\0';
    return NULL;
}
