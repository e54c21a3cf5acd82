/* Compilers give reasons in the terms of their own insides. These are the common ones in ours. */
#include "base/scope.h"
#include "remarks/readers.h"
#include "symbols/names.h"

#define LONGEST_REASON 200

struct saying {
    const char *theirs, *ours;
};

static const struct saying loop_sayings[] = {
    /* gcc */
    {"bad data dependence", "an iteration may depend on an earlier one"},
    {"possible dependence between", "an iteration may depend on an earlier one"},
    {"control flow in loop", "of control flow in the loop: a branch, or a check of errno"},
    {"some scalar iterations would need to be peeled",
     "the cost model of -O2 allows no remainder loop; try -O3"},
    {"would need a runtime alias check", "the cost model of -O2 allows no test for overlapping "
                                         "arrays; try -O3"},
    {"vect_prune_runtime_alias", "arrays may overlap; try restrict, omp simd or -O3"},
    {"clobbers memory", "of a call, or a volatile access, that may change memory"},
    {"loop contains function calls", "of a call, or an access that cannot be analysed"},
    {"unsupported use in stmt", "a value is carried from one iteration to the next"},
    {"unexpected pattern", "a value is carried from one iteration to the next"},
    {"complicated access pattern", "of a complicated access pattern"},
    {"bad data access", "of a complicated access pattern"},
    {"not suitable for gather", "indirect loads would need a gather"},
    {"not suitable for scatter", "indirect stores would need a scatter"},
    {"not suitable for strided", "of strided accesses"},
    {"number of iterations cannot be computed", "the number of iterations cannot be computed"},
    {"profitable", "it would not be profitable"},
    {"function is not vectorizable", "it calls a function that has no vector version"},
    {"no vectype for stmt", "the target has no vectors for a type in it"},
    {"relevant stmt not supported", "the target has no vector form of an operation in it"},
    {"bad operation or unsupported", "the target has no vector form of an operation in it"},
    {"data ref analysis failed", "an access to memory cannot be analysed"},
    {"bad data references", "an access to memory cannot be analysed"},
    {"latch block not empty", "of the loop's form"},
    /* clang */
    {"could not be identified as reduction", "a value is carried from one iteration to the next"},
    {"unsafe dependent memory operations", "an iteration may depend on an earlier one"},
    {"safe to reorder floating-point", "that would reorder floating-point operations; try "
                                       "-ffast-math, or omp simd with a reduction"},
    {"safe to reorder memory", "arrays may overlap"},
    {"cannot identify array bounds", "the bounds of an array's accesses are not known"},
    {"library call cannot be vectorized", "of a library call; try -fno-math-errno"},
    {"call instruction cannot be vectorized", "of a call"},
    {"could not determine number of loop", "the number of iterations cannot be computed"},
    {"not beneficial", "it would not be profitable"},
};

static const struct saying call_sayings[] = {
    {"body not available", "its body is in another file"},
    {"definition is unavailable", "its body is in another file"},
    {"function not inlinable", "it is marked noinline, or cannot be"},
    {"noinline", "it is marked noinline"},
    {"overwritten at link time", "another library could replace it; try "
                                 "-fno-semantic-interposition"},
    {"too costly", "it is too large"},
    {"max-inline-insns", "it is too large"},
    {"call is unlikely", "the call was thought to be rare"},
};

static struct error *put_reason(char **text, const char *reason, const struct saying *sayings,
                                size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(reason, sayings[i].theirs))
            return text_set(text, "%s, because %s", *text, sayings[i].ours);
    /* The name of one of gcc's steps. */
    if (text_starts_with(reason, "==="))
        return NULL;
    const char *lead = strstr(reason, "not vectorized");
    reason = lead ? lead + strlen("not vectorized") : reason;
    reason += strspn(reason, ":, ");
    size_t length = MIN(strcspn(reason, "\n"), LONGEST_REASON);
    while (length && strchr(".: ", reason[length - 1]))
        length--;
    return length ? text_set(text, "%s, because: %.*s", *text, (int)length, reason) : NULL;
}

struct error *explain_not_vectorised(char **text, const char *reason, uint32_t line)
{
    TRY(text_set(text, "not vectorised"));
    TRY(put_reason(text, reason, loop_sayings, COUNT_OF(loop_sayings)));
    return line ? text_set(text, "%s (line %u)", *text, line) : NULL;
}

struct error *explain_not_inlined(char **text, const char *callee, const char *reason)
{
    AUTO(source_name) struct source_name source = {0};
    TRY(source_name_init(&source, callee, false));
    TRY(text_set(text, "%s not inlined", source.name));
    return put_reason(text, reason, call_sayings, COUNT_OF(call_sayings));
}
