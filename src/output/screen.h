/* Where text for people goes, and what it can show. */
#ifndef RANKPROF_OUTPUT_SCREEN_H
#define RANKPROF_OUTPUT_SCREEN_H

#include <stdio.h>

#include "base/amount.h"
#include "base/text.h"

struct screen {
    FILE *stream;
    size_t width, height; /* 0 where nothing sets a limit */
    bool terminal, colour;
    bool unicode; /* block characters will show */
};

/* By the stream's size, COLUMNS, NO_COLOR and TERM. A NULL stream is no terminal. */
struct screen screen_of(FILE *stream, bool unicode);

#define STYLE_PLAIN ""
#define STYLE_BOLD "\033[1m"
#define STYLE_FAINT "\033[2m"
#define STYLE_WARNING "\033[33m"
#define STYLE_BAR "\033[36m"
#define STYLE_END "\033[0m"

/* Prints any bytes as one line, cut to the width. */
MUST_USE PRINTF_LIKE(3, 4) struct error *screen_line(const struct screen *screen, const char *style,
                                                     const char *format, ...);

/* Prints any bytes after a label, folded at spaces. Spaces that start the label indent all. A
 * screen with no stream prints nothing. Adds the lines taken to `*lines`. */
MUST_USE struct error *screen_paragraph(const struct screen *screen, const char *style,
                                        const char *label, const char *text, size_t *lines);

/* How many decimals suit seconds of up to this size. */
int seconds_decimals(double largest);

#endif
