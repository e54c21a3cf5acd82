/*
 * Names parts of a program for rankprof, and pauses its recording. For C89 and later, and C++.
 *
 *     rankprof_begin("solve");
 *     solve();
 *     rankprof_end("solve");
 *
 * There is no library to link. Without prof-run, a call tests a flag and returns, and on other
 * systems than Linux it is empty. A program that was built with this file works with every later
 * release, so the file can be copied into a project. Every call keeps errno, and can be made by any
 * thread.
 */
#ifndef RANKPROF_H
#define RANKPROF_H

#include <errno.h>
#include <stddef.h>

#define RANKPROF_INTERFACE 1

/*
 * How it works. The C library's confstr() refuses the number below, and prof-run's probe answers
 * it with the address of a function. Names that end in an underscore are not for programs.
 */
#define RANKPROF_QUESTION_ (0x52500000 + RANKPROF_INTERFACE)

#if defined(__cplusplus) && defined(__GNUC__) && defined(__linux__)
/* Hidden, since exported variables of an inline function keep dlclose from unloading a library. */
#define RANKPROF_FUNCTION_ inline __attribute__((__visibility__("hidden")))
#elif defined(__cplusplus)
#define RANKPROF_FUNCTION_ inline
#elif defined(__GNUC__)
#define RANKPROF_FUNCTION_ static __inline__
#else
#define RANKPROF_FUNCTION_ static
#endif

#if defined(__GNUC__) && defined(__ATOMIC_RELAXED)
#define RANKPROF_LOAD_(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define RANKPROF_STORE_(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#else
#define RANKPROF_LOAD_(place) (place)
#define RANKPROF_STORE_(place, value) ((place) = (value))
#endif

#if defined(__linux__) && !defined(__GNUC__)
#include <unistd.h>
#define rankprof_confstr_ confstr
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __linux__
#ifndef rankprof_confstr_
/* Under another name, since <unistd.h> hides it from strict ISO C. */
#pragma GCC visibility push(default)
extern size_t rankprof_confstr_(int, char *, size_t) __asm__("confstr");
#pragma GCC visibility pop
#endif

/* Takes 1 to 6 for the calls below, and a name, which ends at a NUL or after that length. */
typedef void rankprof_entry_(int, const char *, size_t);

RANKPROF_FUNCTION_ void rankprof_call_(int call, const char *name)
{
    static rankprof_entry_ *found;
    static int is_absent;
    rankprof_entry_ *entry;
    size_t no_limit = 0;
    if (RANKPROF_LOAD_(is_absent))
        return;
    entry = RANKPROF_LOAD_(found);
    if (!entry) {
        const int saved = errno;
        union {
            rankprof_entry_ *entry;
            char bytes[sizeof(rankprof_entry_ *)];
        } answer;
        const size_t size = rankprof_confstr_(RANKPROF_QUESTION_, answer.bytes, sizeof answer);
        errno = saved;
        if (size != sizeof answer) {
            RANKPROF_STORE_(is_absent, 1);
            return;
        }
        entry = answer.entry;
        RANKPROF_STORE_(found, entry);
    }
    entry(call, name, ~no_limit);
}
#else
#define rankprof_call_(call, name) ((void)(name))
#endif

/* Begins a region in the calling thread. The name is copied, less any blanks at its end. */
RANKPROF_FUNCTION_ void rankprof_begin(const char *name)
{
    rankprof_call_(1, name);
}

/* Ends the calling thread's innermost region. Give its name to have that checked, or NULL. */
RANKPROF_FUNCTION_ void rankprof_end(const char *name)
{
    rankprof_call_(2, name);
}

/* These two act on all threads of the rank. They do not nest: one resume ends any pauses. */
RANKPROF_FUNCTION_ void rankprof_pause(void)
{
    rankprof_call_(3, "");
}

RANKPROF_FUNCTION_ void rankprof_resume(void)
{
    rankprof_call_(4, "");
}

#ifdef __cplusplus
}

/* For a warning where the object has no name, and so ends at once. */
#if __cplusplus >= 201703L && defined(__has_cpp_attribute)
#if __has_cpp_attribute(nodiscard) >= 201907L
#define RANKPROF_NODISCARD_ [[nodiscard]]
#endif
#endif
#ifndef RANKPROF_NODISCARD_
#define RANKPROF_NODISCARD_
#endif

/*
 * A region that lasts to the end of a block:  rankprof_region region("solve");
 * It also ends those within it whose rankprof_end was skipped, as by an exception.
 */
class rankprof_region
{
  public:
    RANKPROF_NODISCARD_ explicit rankprof_region(const char *name)
    {
        rankprof_call_(5, name);
    }
    ~rankprof_region()
    {
        rankprof_call_(6, "");
    }

  private:
    rankprof_region(const rankprof_region &);
    rankprof_region &operator=(const rankprof_region &);
};
#endif

#endif
