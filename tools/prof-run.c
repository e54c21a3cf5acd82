/* prof-run: options and exit status. */
#include <getopt.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/scope.h"
#include "events/list.h"
#include "format/folder.h"
#include "record/check.h"
#include "record/notice.h"
#include "record/perf_event.h"
#include "record/sampler.h"
#include "record/supervisor.h"

#define DEFAULT_RATE 293 /* a prime, out of step with every kernel tick */
#define MAX_LABEL 200
#define MOST_SECONDS 100000000

static const char usage[] =
    "Usage: mpirun -n 64 prof-run [OPTION...] [--] PROGRAM [ARG...]\n"
    "Run a program as it is, and record where its time goes, for prof-report.\n"
    "\n"
    "  -o, --output DIR   where profiles go (default " FOLDER_DEFAULT "); none is overwritten\n"
    "  -F, --rate HZ      samples per second and thread (default 293, at most 10000)\n"
    "  -e, --event LIST   count events too, such as ipc,flops,cache or page-faults\n"
    "      --trace        record every MPI call, message and OpenMP region too\n"
    "      --trace-limit SIZE   end a rank's trace at that size, such as 500M\n"
    "      --trace-filter LIST  trace only some calls or ranks, as in collective,0-7\n"
    "      --io           count file I/O by file and by line\n"
    "      --heap         sample heap allocations by line\n"
    "      --start-paused  record nothing until the program calls rankprof_resume\n"
    "      --delay SECONDS     record nothing for so long\n"
    "      --duration SECONDS  record for so long, and let the program run on\n"
    "      --no-mpi       count no MPI calls\n"
    "      --no-openmp    observe no OpenMP; with --no-mpi, load no probe at all\n"
    "      --label TEXT   a name for this launch, to give to prof-report\n"
    "      --list-events [WORD]  show the events that can be counted here\n"
    "      --check        say what works on this machine, and how to fix the rest\n"
    "  -h, --help         show this help\n"
    "      --version      show the version\n"
    "\n"
    "It ends as the program did. Its own failures are 125, 126 (cannot execute) and\n"
    "127 (not found). More: man prof-run\n";

enum action {
    RUN,
    CHECK,
    LIST_EVENTS,
    HELP = 'h',
    VERSION = 256, /* beyond the letters of the short options */
    LABEL,
    NO_MPI,
    NO_OPENMP,
    IO,
    HEAP,
    START_PAUSED,
    DELAY,
    DURATION,
    TRACE,
    TRACE_LIMIT,
    TRACE_FILTER,
};

static struct error *parse_rate(const char *text, struct job *job)
{
    char *end;
    unsigned long rate = strtoul(text, &end, 10);
    if (*end || *text < '0' || *text > '9' || !rate)
        return error_new("-F takes a whole number of samples per second, such as 1000, not '%s'",
                         text);
    job->rate = (unsigned)MIN(rate, UINT32_MAX);
    return NULL;
}

static struct error *parse_seconds(const char *option, const char *text, uint64_t least_ns,
                                   uint64_t *ns)
{
    char *end;
    const double seconds = strtod(text, &end);
    if (end == text || *end || !(seconds * SECOND >= (double)least_ns && seconds <= MOST_SECONDS))
        return error_new("%s takes seconds from %g to %d, such as 90 or 2.5, not '%s'", option,
                         (double)least_ns / SECOND, MOST_SECONDS, text);
    *ns = (uint64_t)(seconds * SECOND + 0.5);
    return NULL;
}

static struct error *parse_options(int argc, char **argv, struct job *job, enum action *action)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"rate", required_argument, NULL, 'F'},
        {"event", required_argument, NULL, 'e'},
        {"list-events", optional_argument, NULL, LIST_EVENTS},
        {"trace", no_argument, NULL, TRACE},
        {"trace-limit", required_argument, NULL, TRACE_LIMIT},
        {"trace-filter", required_argument, NULL, TRACE_FILTER},
        {"io", no_argument, NULL, IO},
        {"heap", no_argument, NULL, HEAP},
        {"start-paused", no_argument, NULL, START_PAUSED},
        {"delay", required_argument, NULL, DELAY},
        {"duration", required_argument, NULL, DURATION},
        {"no-mpi", no_argument, NULL, NO_MPI},
        {"no-openmp", no_argument, NULL, NO_OPENMP},
        {"label", required_argument, NULL, LABEL},
        {"check", no_argument, NULL, CHECK},
        {"help", no_argument, NULL, HELP},
        {"version", no_argument, NULL, VERSION},
        {0},
    };
    for (int option, at = 1; (option = getopt_long(argc, argv, "+:o:F:e:h", options, NULL)) != -1;
         at = optind) {
        if (option == 'o')
            job->output = optarg;
        else if (option == 'F')
            TRY(parse_rate(optarg, job));
        else if (option == 'e')
            TRY(event_set_add(job->events, optarg));
        else if (option == LABEL)
            job->label = optarg;
        else if (option == TRACE)
            job->trace.is_wanted = true;
        else if (option == TRACE_LIMIT)
            job->trace.limit_text = optarg;
        else if (option == TRACE_FILTER && job->trace.filter_text)
            return error_new("give --trace-filter once, with commas between its terms");
        else if (option == TRACE_FILTER)
            job->trace.filter_text = optarg;
        else if (option == IO)
            job->preload.io.is_wanted = true;
        else if (option == HEAP)
            job->preload.heap.is_wanted = true;
        else if (option == START_PAUSED)
            job->starts_paused = true;
        else if (option == DELAY)
            TRY(parse_seconds("--delay", optarg, 0, &job->delay_ns));
        else if (option == DURATION)
            TRY(parse_seconds("--duration", optarg, MILLISECOND, &job->duration_ns));
        else if (option == NO_MPI)
            job->preload.mpi.is_wanted = false;
        else if (option == NO_OPENMP)
            job->preload.openmp.is_wanted = false;
        else if (option == ':')
            return error_new("option '%s' needs a value", argv[at]);
        else if (option == '?')
            return error_new("unknown option '%s'; the program's own options go after its name",
                             argv[at]);
        else
            *action = (enum action)option;
        if (option == LIST_EVENTS && strchr(argv[at], '=')) /* the word is taken as if apart */
            argv[--optind] = optarg;
    }
    job->command = argv + optind;
    if (!*job->output)
        return error_new("-o needs the name of a folder");
    if (strlen(job->label) > MAX_LABEL)
        return error_new("a label may have %d bytes at most", MAX_LABEL);
    if (*action == RUN && !*job->command)
        return error_new("no program given, as in 'mpirun prof-run ./app'");
    /* Regions come with any probe. This loads one even if nothing else would, to resume. */
    job->preload.regions.is_wanted = job->starts_paused;
    TRY(trace_request_resolve(&job->trace, &job->identity));
    job->preload.trace.is_wanted =
        job->trace.is_wanted && (job->preload.mpi.is_wanted || job->preload.openmp.is_wanted);
    return NULL;
}

/* Ends as the program did. It has left its own core dump, if any. */
static int end_like(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    return 128 + number;
}

/* Under a launcher, rank 0 speaks for all unless another rank has bad news. */
static int check(const struct job *job)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return STATUS_FAILED;
    bool works = check_machine(job, out);
    if (!fclose(out) && (!job->identity.rank || !works))
        fputs(text, stdout);
    return works ? EXIT_SUCCESS : EXIT_FAILURE;
}

static struct error *list_events(const struct job *job)
{
    if (job->command[0] && job->command[1])
        return error_new("--list-events takes one word at most, as in '--list-events cache'");
    struct sampling sampling;
    TRY(sampling_probe(&sampling, job->rate));
    struct perf_event_attr trial = trial_event();
    TRY(events_list(stdout, job->command[0], &trial));
    return fflush(stdout) ? error_from_errno("cannot write the list of events") : NULL;
}

int main(int argc, char **argv)
{
    AUTO(event_set) struct event_set events = {0};
    struct job job = {.output = FOLDER_DEFAULT,
                      .label = "",
                      .rate = DEFAULT_RATE,
                      .events = &events,
                      .preload = {.mpi.is_wanted = true, .openmp.is_wanted = true}};
    identity_detect(&job.identity);
    enum action action = RUN;
    AUTO_ERROR struct error *error = parse_options(argc, argv, &job, &action);
    if (error) {
        bool asks = error->message[strlen(error->message) - 1] == '?';
        notice_fatal(&job.identity, "%s%s", error->message, asks ? "" : "; see 'prof-run --help'");
        return STATUS_FAILED;
    }
    if (action == CHECK)
        return check(&job);
    if (action == LIST_EVENTS) {
        if (!job.identity.rank && (error = list_events(&job)))
            notice_fatal(&job.identity, "%s", error->message);
        return error ? STATUS_FAILED : EXIT_SUCCESS;
    }
    if (action == RUN)
        return end_like(supervisor_run(&job));
    if (!job.identity.rank)
        fputs(action == HELP ? usage : "prof-run (rankprof) " RANKPROF_VERSION "\n", stdout);
    return EXIT_SUCCESS;
}
