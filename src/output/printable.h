/*
 * Makes users' bytes safe to show, and short enough. Everything in this folder expects LC_CTYPE to
 * be a UTF-8 locale and LC_NUMERIC to be "C".
 */
#ifndef RANKPROF_OUTPUT_PRINTABLE_H
#define RANKPROF_OUTPUT_PRINTABLE_H

#include "base/text.h"

/* Both set `*copy` as text_set does. This one turns each byte that is not UTF-8 into U+FFFD. */
MUST_USE struct error *printable_utf8(const char *text, char **copy);

/* This one also turns tabs and line ends into spaces, and whatever else could steer a terminal into
 * U+FFFD. */
MUST_USE struct error *printable_line(const char *text, char **copy);

/* The rest take printable lines, and count in terminal columns. */
size_t printable_width(const char *text);

/* The bytes of the longest start of `text` that fits. */
size_t printable_prefix(const char *text, size_t width);

/* Cuts in place to at most `width`, which is 3 or more: `head` columns of the start, "...", and as
 * much of the end as fits. */
void printable_cut(char *text, size_t width, size_t head);

/* The same for a function's name, which first loses what tells the least: inner template
 * arguments, then outer scopes. */
void printable_shorten_function(char *name, size_t width);

/* The same for "name (file.c:7)" or "name @1f40", where the name gives way to what follows it. */
void printable_shorten_place(char *place, size_t width);

/* Drops template arguments from the names in a sentence until it fits, and cuts nothing else. */
void printable_shorten_sentence(char *sentence, size_t width);

#endif
