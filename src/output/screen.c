#include "output/screen.h"

#include <stdarg.h>
#include <sys/ioctl.h>

#include "base/scope.h"
#include "output/printable.h"

#define NARROWEST 40
#define WIDEST 1000

struct screen screen_of(FILE *stream, bool unicode)
{
    struct screen screen = {
        .stream = stream, .terminal = stream && isatty(fileno(stream)), .unicode = unicode};
    const char *columns = getenv("COLUMNS"), *no_colour = getenv("NO_COLOR"),
               *term = getenv("TERM");
    screen.width = columns ? strtoul(columns, NULL, 10) : 0;
    if (screen.terminal) {
        struct winsize size = {0};
        ioctl(fileno(stream), TIOCGWINSZ, &size);
        screen.width = size.ws_col ? size.ws_col : screen.width ? screen.width : 80;
        screen.height = size.ws_row ? size.ws_row : 24;
        screen.colour = !(no_colour && *no_colour) && !(term && !strcmp(term, "dumb"));
    }
    if (screen.width)
        screen.width = MIN(MAX(screen.width, NARROWEST), WIDEST);
    return screen;
}

static void put_line(const struct screen *screen, const char *style, int indent, const char *text,
                     size_t size)
{
    bool styled = screen->colour && *style;
    if (screen->stream)
        fprintf(screen->stream, "%*s%s%.*s%s\n", indent, "", styled ? style : "", (int)size, text,
                styled ? STYLE_END : "");
}

struct error *screen_line(const struct screen *screen, const char *style, const char *format, ...)
{
    AUTO_FREE char *line = NULL;
    va_list args;
    va_start(args, format);
    struct error *error = text_vset(&line, format, args);
    va_end(args);
    TRY(error);
    TRY(printable_line(line, &line));
    if (screen->width)
        printable_cut(line, screen->width, screen->width);
    put_line(screen, style, 0, line, strlen(line));
    return NULL;
}

struct error *screen_paragraph(const struct screen *screen, const char *style, const char *label,
                               const char *text, size_t *lines)
{
    AUTO_FREE char *all = NULL;
    TRY(text_set(&all, "%s%s", label, text));
    TRY(printable_line(all, &all));
    int margin = (int)strspn(label, " "), indent = margin;
    for (const char *at = all + margin; *at; at += strspn(at, " "), indent = margin + 2) {
        size_t size =
            screen->width ? printable_prefix(at, screen->width - (size_t)indent) : strlen(at);
        const char *space = at[size] ? memrchr(at, ' ', size + 1) : NULL;
        if (space && space > at)
            size = (size_t)(space - at);
        put_line(screen, style, indent, at, size);
        at += size;
        ++*lines;
    }
    return NULL;
}

int seconds_decimals(double largest)
{
    return largest < 1 ? 3 : largest < 100 ? 2 : largest < 10000 ? 1 : 0;
}
