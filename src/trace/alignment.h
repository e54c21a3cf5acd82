/*
 * The steps that put all hosts on one clock; docs/clocks.md tells the method. Private to this
 * folder.
 *
 * A gate is a meeting of several hosts: none can leave it before all have entered. A message has
 * one crossing of each kind. Here a host is a `struct host_timer`, by its index.
 */
#ifndef RANKPROF_TRACE_ALIGNMENT_H
#define RANKPROF_TRACE_ALIGNMENT_H

#include "trace/builder.h"

/* A host's last entry to a gate, or its first exit. */
struct crossing {
    uint64_t time;
    uint32_t host : 31, is_exit : 1;
    float lasted; /* the call that it left, if that waited for nothing else; or 0 */
};

struct gate {
    uint64_t time; /* of its first crossing, when the gates were last sorted */
    uint32_t first, count;
};

DEFINE_VECTOR(crossings, struct crossing);
DEFINE_VECTOR(gate_list, struct gate);
DEFINE_VECTOR(doubles, double);

struct gates {
    struct gate_list list;
    struct crossings crossings;
    size_t hosts;
};

/* gates.c */
MUST_USE struct error *gates_gather(struct gates *gates, const struct trace *trace);
void gates_deinit(struct gates *gates);
bool gates_hold(const struct gates *gates);

/* What to add to a host's times: on straight lines between its knots, and level beyond them. */
struct knot {
    uint64_t time;
    int64_t shift;
};

DEFINE_VECTOR(knots, struct knot);
DEFINE_VECTOR(warps, struct knots); /* of each host */

/* Knots come in order. One that would turn time back, or nearly so, is raised. */
MUST_USE struct error *warp_add(struct knots *warp, uint64_t time, int64_t shift);
void warp_list_deinit(struct warps *warps);

/* What a host's clock is off by, so far as a straight line can say. */
struct clock_line {
    double first, last;   /* its crossings' times */
    double offset, drift; /* to add in the middle of those, and for each nanosecond after that */
    uint32_t group;       /* the first of the hosts that are linked with it in both directions */
};

DEFINE_VECTOR(clock_lines, struct clock_line);

static inline double clock_line_shift(const struct clock_line *line, double time)
{
    return line->offset + line->drift * (time - (line->first + line->last) / 2);
}

/* Some gates in a row. */
struct period {
    size_t first, end;
    double time; /* their mean */
};

/* `to` can be set back against `from` by `slack` at most. */
struct link {
    uint32_t from, to;
    double slack;
    double leeway; /* half the round trip of these two hosts; infinite if there is none */
    bool is_guess; /* it rests on how calls usually behave, and not on causality */
};

DEFINE_VECTOR(link_list, struct link);

/* links.c: replaces the list by the tightest links of a period. `lines` can be NULL. */
MUST_USE struct error *links_gather(struct link_list *links, const struct gates *gates,
                                    struct period period, const struct clock_lines *lines,
                                    bool guesses);

/* shifts.c. All zeroes is ready. Shifts have one entry for each host. */
struct shifter {
    struct link_list links;
    struct u32_vector starts[2], order[2]; /* the links by `from`, and by `to` */
    struct u32_vector queue, cause;
    struct doubles scratch;
    struct u32_vector marks;
};

void shifter_deinit(struct shifter *shifter);
/* After `links` has changed. Loosens them evenly if they contradict each other. */
MUST_USE struct error *shifter_settle(struct shifter *shifter, size_t hosts);
/* Raises shifts as little as the links ask. -INFINITY stands for a host that is free. */
void shifter_raise(struct shifter *shifter, struct doubles *shifts);
/* The mirror image, with +INFINITY. */
void shifter_lower(struct shifter *shifter, struct doubles *shifts);

/* periods.c */
DEFINE_VECTOR(periods, struct period);
#define LINE_PERIODS 16
/* Beyond what quartz does, and so what is assumed where nothing else is known. */
#define LIKELY_DRIFT 2e-4
/* Sorts the gates, and cuts them into `count` equal lengths of time. Empty ones are left out. */
MUST_USE struct error *periods_cut(struct periods *periods, struct gates *gates,
                                   const struct clock_lines *lines, size_t count);
/* As many as the gates have evidence for. */
size_t periods_finest(const struct gates *gates);
/* Fills in `first` and `last`, and zeroes. */
MUST_USE struct error *clock_lines_start(struct clock_lines *lines, const struct gates *gates);

/* Each of the three steps adds knots to warps that are empty. */
MUST_USE struct error *fit_lines(struct gates *gates, struct warps *warps);
MUST_USE struct error *follow_wander(struct gates *gates, struct warps *warps);
MUST_USE struct error *shift_forward(struct gates *gates, struct warps *warps);

/* The most that a host was moved in the course of the run: by its line, and away from it. */
struct strays {
    double tilt, wander;
};

/* uncertainty.c: how far each host can be from `anchor`, in nanoseconds. */
MUST_USE struct error *measure_doubts(struct gates *gates, uint32_t anchor, struct strays strays,
                                      struct doubles *doubts);

#endif
