#include <langinfo.h>
#include <locale.h>

#include "base/scope.h"
#include "pack.h"
#include "report.h"

#define EXIT_USAGE 2
#define EXIT_REGRESSED 3

/* Names are read as UTF-8 even in a batch job's C locale, and numbers never follow the locale.
 * Returns whether the user's own locale is UTF-8. */
static bool use_utf8(void)
{
    if (setlocale(LC_CTYPE, "") && !strcmp(nl_langinfo(CODESET), "UTF-8"))
        return true;
    setlocale(LC_CTYPE, "C.UTF-8");
    return false;
}

int main(int argc, char **argv)
{
    bool unicode = use_utf8(), misused = false, regressed = false;
    AUTO(options) struct options options = {0};
    AUTO_ERROR struct error *error = options_parse(&options, argc, argv);
    if (error) {
        report_message("", error->message);
        return EXIT_USAGE;
    }
    if (options.action == ACTION_HELP)
        fputs(options_help, stdout);
    else if (options.action == ACTION_VERSION)
        puts("prof-report (rankprof) " RANKPROF_VERSION);
    else if (options.action == ACTION_PACK)
        error = pack_run(&options, unicode);
    else
        error = report_run(&options, unicode, &misused, &regressed);
    if (error)
        report_message("", error->message);
    return misused ? EXIT_USAGE : error ? EXIT_FAILURE : regressed ? EXIT_REGRESSED : EXIT_SUCCESS;
}
