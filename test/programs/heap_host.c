/* A C program that calls a function of a plug-in, whose libraries stay its own. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    if (argc != 3 || dlerror())
        return 2;
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*function)(void) = plugin ? (int (*)(void))dlsym(plugin, argv[2]) : NULL;
    return function ? function() : 2;
}
