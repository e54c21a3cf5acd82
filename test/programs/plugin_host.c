/* plugin_host [LIBRARY SECONDS]...: loads, runs and unloads each in turn. "-" is work of its own.
 */
#include <dlfcn.h>

#include "work.h"

NOINLINE static void own_work(double seconds)
{
    BURN(seconds);
}

int main(int argc, char **argv)
{
    tell("parent", getppid());
    for (int i = 1; i + 1 < argc; i += 2) {
        double seconds = strtod(argv[i + 1], NULL);
        if (!strcmp(argv[i], "-")) {
            own_work(seconds);
            continue;
        }
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*run)(double) = library ? (void (*)(double))dlsym(library, "run") : NULL;
        if (!run)
            return 1;
        tell(argv[i], (double)(size_t)run);
        run(seconds);
        dlclose(library);
    }
    tell("cpu", cpu_s());
    return 0;
}
