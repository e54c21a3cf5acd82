/*
 * A view's answer. A row is a struct of the view's own, and a column says where in it a cell lies
 * and what it means. A cell is a `const char *` or a `double`; NULL and NAN mean "not known".
 */
#ifndef RANKPROF_ANALYSIS_TABLE_H
#define RANKPROF_ANALYSIS_TABLE_H

#include <math.h>

#include "base/buffer.h"
#include "base/text.h"

enum column_type {
    COLUMN_TEXT,     /* loses its end where room is short */
    COLUMN_FUNCTION, /* loses template arguments and scopes */
    COLUMN_PATH,     /* loses its start */
    COLUMN_RANKS,    /* such as "0-3,8", or ""; JSON has a list of the numbers */
    COLUMN_UNDER,    /* lines that name a function each, shown under the row; for people only */
    COLUMN_ID,       /* the first of the numbers; it names something, so it sorts upwards */
    COLUMN_COUNT,
    COLUMN_BYTES,
    COLUMN_EXACT_COUNT, /* these two hold a struct exact */
    COLUMN_EXACT_BYTES,
    COLUMN_SECONDS,
    COLUMN_DURATION,         /* seconds that can be very few, so people get a unit */
    COLUMN_SECONDS_PER_RANK, /* holds the sum; for people only */
    COLUMN_SHARE,            /* 0 to 1 */
    COLUMN_BAR,              /* 0 to 1; for terminals only */
    COLUMN_FLAG,             /* 0 or 1 */
    COLUMN_REAL,             /* not for people */
    COLUMN_FIGURE,           /* holds a struct figure, and is its value */
    COLUMN_GROUP,            /* has no cell: an object that JSON has even if no column is in it */
};

/* A sum that can pass 2^53. It is not known if `value` is NAN. */
struct exact {
    double value;
    uint64_t whole;
};

static inline struct exact exact_if(bool known, uint64_t whole)
{
    return (struct exact){known ? (double)whole : NAN, whole};
}

/* An event's count or a derived metric. What is not known, or does not apply, is NAN. */
struct figure {
    double value;
    double error, samples; /* of an estimate from samples */
    double counted;        /* the share of the time; below 1, the value was scaled up */
    double partial;        /* 1 if some of the row's threads were not measured */
    enum {
        FIGURE_COUNT,
        FIGURE_RATIO,
        FIGURE_SHARE
    } style;
};

/* A list of them ends with one that has neither key nor heading. */
struct column {
    const char *key;     /* in CSV and JSON; NULL to leave it out of them */
    const char *heading; /* for people; NULL to leave it out of their tables */
    enum column_type type;
    size_t offset;
    size_t error_offset; /* of its standard error, which can mark it as rough; or 0 */
    unsigned spare;      /* a narrow table drops the highest first, and never 0 */
    bool keep_whole;     /* useless when shortened, so the other texts give way first */
    bool roomy;          /* the room that it keeps grows with the screen */
    bool across_ranks;   /* tells people nothing about a single rank */
    bool hide_zeroes;    /* tells people nothing if every cell is 0 */
    bool show_unknown;   /* tells people something even if no cell is known */
    bool place;          /* a function with its line, which outlasts the name */
    bool in_pipes;       /* a bar that is the point of its table */
    bool spell_unknown;  /* as "not measured" */
    unsigned priority;   /* unless 0, it outlasts all spare columns, and the lowest lasts longest */
    const char *group;   /* the object that holds its key in JSON; in CSV, the key's prefix */
};

DEFINE_VECTOR(columns, struct column);

/* For a file whose rows are `struct row`. */
#define CELL(kind, member) .type = COLUMN_##kind, .offset = offsetof(struct row, member)
#define CELL_ERROR(member) .error_offset = offsetof(struct row, member)

static inline bool column_exists(const struct column *column)
{
    return column->key || column->heading;
}

static inline bool column_is_text(const struct column *column)
{
    return column->type < COLUMN_ID;
}

static inline bool column_is_exact(const struct column *column)
{
    return column->type == COLUMN_EXACT_COUNT || column->type == COLUMN_EXACT_BYTES;
}

/* By key, by key without its unit, by GROUP.KEY, or by heading; NULL if there is none to sort by.
 */
const struct column *column_find(const struct column *columns, const char *name);

struct table_row {
    size_t offset; /* in `cells` */
    uint32_t id;   /* 1 for the first row added, and so on */
    uint32_t parent, depth;
};

DEFINE_VECTOR(table_rows, struct table_row);

/* All zeroes is an empty table. Text cells point into `texts`, or into the profile. */
struct table {
    const struct column *columns;
    const char *headline;        /* the answer in a sentence, above all else; or NULL */
    const char *caption;         /* says what the numbers are */
    const char *if_empty;        /* what to tell people if there are no rows, or NULL */
    const char *note;            /* for people, under the rows; or NULL */
    const char *rate_basis;      /* the seconds that its rates are per, or NULL if it has none */
    struct columns own_columns;  /* what `columns` points to, if they depend on the profile */
    struct columns second_grid;  /* further columns of the same rows, for people; or none */
    const struct column *chosen; /* by the user, so that it must be shown; or NULL */
    bool tree;                   /* each row is followed by those under it */
    bool listing;                /* the rows are source or instructions, in their order */
    double notable_share;        /* people need not see the rows that have less */
    size_t ranks;                /* that its sums are over */
    struct table_rows rows;
    size_t rows_cut; /* by table_keep */
    struct buffer cells;
    struct text_pool texts;
    struct table *sections; /* further tables that belong on the same screen */
    size_t section_count;
    bool totals; /* the sections come before the rows, and the first is JSON's "totals" */
};

void table_deinit(struct table *table);

/* Copies a row. `parent` is the id of an earlier row, or 0. */
MUST_USE struct error *table_add(struct table *table, const void *row, size_t size,
                                 uint32_t parent);

/* Lengthens the row that was added last. */
MUST_USE struct error *table_add_figure(struct table *table, struct figure figure);

/* Makes a text for a cell. */
MUST_USE PRINTF_LIKE(3, 4) struct error *table_print(struct table *table, const char **cell,
                                                     const char *format, ...);

const char *table_text(const struct table *table, size_t row, const struct column *column);
double table_number(const struct table *table, size_t row, const struct column *column);
/* The standard error of that number; NAN if the column has none. */
double table_error(const struct table *table, size_t row, const struct column *column);
/* The cell of its COLUMN_UNDER, or NULL. */
const char *table_lines_under(const struct table *table, size_t row);
uint64_t table_whole(const struct table *table, size_t row, const struct column *column);
const struct figure *table_figure(const struct table *table, size_t row,
                                  const struct column *column);

/* Amounts fall, texts and ids rise, unknowns come last and ties keep their order. In a tree it
 * orders siblings. */
MUST_USE struct error *table_sort(struct table *table, const struct column *column);

/* Keeps the first rows; in a tree, or a listing in its own order, those with the largest "share".
 */
MUST_USE struct error *table_keep(struct table *table, size_t count);

#endif
