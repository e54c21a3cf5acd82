/* Has no MPI itself. Loads a plug-in that has, with RTLD_LOCAL, and calls its `exchange`. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!plugin) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    return ((int (*)(void))dlsym(plugin, "exchange"))();
}
