/*
 * A timer's interrupt waits for the instruction in progress, so the sample lands on the next one.
 * That misleads only where the slow instruction belongs to another line, or no line is known.
 */
#include "analysis/annotate/study.h"

#define LEAST_SAMPLES 10
#define LEAST_OF_LINE 0.25

/* How far an instruction must stand out: its share of the function, and its time over that of an
 * average one around it. Most loads are quick, so they need more. */
struct bar {
    double share, factor;
};

static const struct bar after_divide = {0.02, 2}, after_load = {0.1, 5};

/* The line that --lines would charge. */
static struct place line_at(const struct code *code, uint32_t index)
{
    struct site site = code->sites.items[index].value;
    const uint32_t *places = &code->site_places.items[site.first];
    for (uint32_t i = site.count; i > 0; i--)
        if (code->places.items[places[i - 1]].value.user)
            return code->places.items[places[i - 1]].key;
    return code->places.items[places[site.count - 1]].key;
}

/* Of the other instructions in its loop. */
static double usual_seconds(const struct study *study, const struct host *host, uint32_t at)
{
    const struct routine *routine = host->routine;
    double seconds = 0, count = 0;
    for (uint32_t i = 0; i < host->steps.count; i++) {
        if (i != at && routine->loop_of.items[i] == routine->loop_of.items[at] &&
            routine->operations.items[i].flow != FLOW_CALL) {
            seconds += step_seconds(study, host->steps.items[i]);
            count++;
        }
    }
    return count > 0 ? seconds / count : 0;
}

static void judge(struct study *study, const struct host *host, uint32_t at)
{
    const struct routine *routine = host->routine;
    const struct operation *before = &routine->operations.items[at - 1];
    struct step step = host->steps.items[at];
    struct station *station = step_station(study, step);
    if (!station || before->flow != FLOW_NEXT || !(before->divides || before->loads) ||
        routine->operations.items[at].flow == FLOW_CALL ||
        routine->loop_of.items[at - 1] != routine->loop_of.items[at])
        return;
    struct bar bar = before->divides ? after_divide : after_load;
    struct place slow = line_at(study->code, host->steps.items[at - 1].site);
    struct place own = line_at(study->code, step.site);
    double seconds = station->spent.time.seconds;
    bool apart = slow.line ? slow.line != own.line || slow.file != own.file
                           : !own.line && study->analysis->question.with_asm;
    if (!apart || station->spent.samples < LEAST_SAMPLES ||
        seconds < bar.share * study->sheet->total_s ||
        seconds < bar.factor * usual_seconds(study, host, at))
        return;
    const char *text = routine->listing->instructions.items[at - 1].text;
    station->skid_cause = !before->divides       ? "load"
                          : strstr(text, "sqrt") ? "square root"
                                                 : "divide";
    station->skid_place = slow;

    struct spot *spot = spot_at(study->sheet, station->spot);
    if (spot->skid_s == 0 ||
        seconds > study->sheet->stations.items[spot->skid_from].value.spent.time.seconds)
        spot->skid_from = step.station;
    spot->skid_s += seconds;
}

void study_skid(struct study *study)
{
    vector_for_each (host, &study->hosts)
        for (uint32_t at = 1; at < host->steps.count; at++)
            judge(study, host, at);
    vector_for_each (spot, &study->sheet->spots)
        if (spot->value.skid_s < LEAST_OF_LINE * spot->value.spent.time.seconds)
            spot->value.skid_s = 0;
}

struct error *skid_describe(struct study *study, const struct station *station, double seconds,
                            struct draft *draft)
{
    struct row *row = &draft->row;
    struct place slow = station->skid_place;
    bool elsewhere = slow.file != row->file;
    row->skid_s = seconds;
    if (!slow.line)
        return study_note(study, &row->looks.under, "skid: this time may belong to the %s above",
                          station->skid_cause);
    row->skid_line = slow.line;
    row->skid_file = slow.file;
    return study_note(
        study, &row->looks.under, "skid: %.0f%% of this time may belong to the %s %s%s%s%u",
        100 * seconds / row->time.seconds, station->skid_cause, elsewhere ? "at " : "on line ",
        elsewhere ? basename(slow.file) : "", elsewhere ? ":" : "", slow.line);
}
