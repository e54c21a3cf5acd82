/* A new that fails: the handler runs, and then it throws. It serves as a plug-in too. */
#include <cstdio>
#include <new>

#include "heap_known.h"

static int handled;

extern "C" int fail_to_allocate()
{
    static volatile size_t too_much = size_t{1} << 60;
    std::set_new_handler([] {
        if (++handled == 2)
            std::set_new_handler(nullptr);
    });
    try {
        used(new char[too_much]);
    } catch (const std::bad_alloc &) {
        std::printf("handled %d\n", handled);
    }
    char *volatile none = new (std::nothrow) char[too_much];
    delete[] static_cast<char *>(used(new char[3 * MIB])); /* after the failure */
    return none != nullptr;
}

int main()
{
    return fail_to_allocate();
}
