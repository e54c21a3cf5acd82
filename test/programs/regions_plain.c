/* C89, and C++ too. As a library it has no main. */
#include <rankprof.h>
#include <stdio.h>

void plain(void);

void plain(void)
{
    int i;
    for (i = 0; i < 3; i++) {
#ifdef __cplusplus
        rankprof_region region("plain");
        rankprof_begin("unended");
#else
        rankprof_begin("plain");
        rankprof_end("plain");
#endif
    }
    puts("done");
}

#ifndef LIBRARY
int main(void)
{
    plain();
    return 0;
}
#endif
