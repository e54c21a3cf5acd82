/* Puts the parties of each meeting together, and finds for whom each of them waited. */
#ifndef RANKPROF_ANALYSIS_MATCHING_H
#define RANKPROF_ANALYSIS_MATCHING_H

#include "analysis/meetings.h"

#define FIRST_LARGE_CLASS 13 /* from 4 KiB, a message may move only while both ranks are in MPI */
/* A send in the same call as a receive must be clearly later to count: it may not have blocked. */
#define SEND_HANDICAP 0.8

enum wait_kind wait_kind_of(enum meeting_part part);

/* One party's side of it. Times count from that party's entry to its call. */
struct match {
    float own_chance; /* of its being kept; 0 if it is to be left out */
    float chance;     /* of all parties' being kept; 0 if they were not, or it did not wait */
    float from_s, arrival_s;
    uint32_t late;                 /* indexes the meetings */
    uint8_t kind;                  /* enum wait_kind */
    bool needed_call, is_estimate; /* the second: from durations, for want of a common clock */
    bool is_paired;                /* all parties were kept */
};

DEFINE_VECTOR(matches, struct match);

/* Fills an empty list with one for each meeting. Ranks whose messages turn out to be numbered
 * wrongly lose `is_numbered`. */
MUST_USE struct error *meetings_match(struct meetings *meetings, struct matches *matches);

#endif
