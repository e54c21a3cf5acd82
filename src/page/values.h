/* JSON values that suit a page of limited size. NULL stands for lack of memory, as in json.h. */
#ifndef RANKPROF_PAGE_VALUES_H
#define RANKPROF_PAGE_VALUES_H

#include "output/json.h"

/* As text_value, but a very long text loses its middle. */
json_t *short_text_value(const char *text);

/* Takes a value, and gives it back with short texts and lists at every depth. */
json_t *value_shorten(json_t *value);

/* The nearest integer, or null. */
json_t *rounded_value(double number);

/* About how many bytes of the page it takes. */
size_t value_size(const json_t *value);

/* As a script element can hold it: in ASCII, and without '<'. */
MUST_USE struct error *value_embed(const json_t *value, struct buffer *text);

/* A power of ten, so that `total` has at least that many digits as a multiple of it. */
double unit_for(double total, int digits);

#endif
