#include <stdio.h>

#include "machine/syntax.h"

bool word_among(const char *word, const char *list)
{
    while (*list) {
        const char *at = word;
        for (; *at && *at == *list && *list != ' '; at++)
            list++;
        if (*list == '*' || (!*at && (*list == ' ' || !*list)))
            return true;
        while (*list && *list++ != ' ')
            continue;
    }
    return false;
}

static char *take_word(char **rest)
{
    char *word = strsep(rest, " ");
    return word ? word : "";
}

void syntax_init(struct syntax *syntax, const char *text)
{
    *stpncpy(syntax->text, text, sizeof syntax->text - 1) = '\0';
    char *rest = syntax->text;
    do
        syntax->name = take_word(&rest);
    while (rest && word_among(syntax->name, "rep repz repnz lock notrack bnd data16 addr32 cs ds "
                                            "es ss fs gs rex* {* xacquire xrelease"));
    for (size_t i = 0; i < MOST_OPERANDS; i++)
        syntax->operands[i] = "";
    for (syntax->count = 0; rest && *rest && syntax->count < MOST_OPERANDS;) {
        syntax->operands[syntax->count++] = rest += *rest == ' ';
        for (int depth = 0; *rest && (depth || *rest != ','); rest++)
            depth += !!strchr("([{", *rest) - !!strchr(")]}", *rest);
        if (*rest)
            *rest++ = '\0';
    }
}

/* What follows such a call is other code, and taking it for the way on would make false loops. */
static bool never_returns(const char *callee)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(callee, "@"), callee);
    return word_among(name, "abort exit _exit _Exit quick_exit pthread_exit err errx longjmp "
                            "siglongjmp __longjmp_chk __assert_fail __stack_chk_fail __chk_fail "
                            "__cxa_throw* __cxa_rethrow __cxa_bad_* _Unwind_Resume std::terminate "
                            "std::__throw_* std::__glibcxx_assert_fail __clang_call_terminate "
                            "_gfortran_stop_* _gfortran_error_stop_* _gfortran_runtime_error* "
                            "_gfortran_os_error* _FortranAStopStatement*");
}

struct operation operation_of(enum architecture architecture, const struct instruction *instruction)
{
    struct syntax syntax;
    syntax_init(&syntax, instruction->text);
    struct operation operation = architecture == ARCHITECTURE_AARCH64
                                     ? operation_of_aarch64(&syntax)
                                     : operation_of_x86_64(&syntax);
    if (operation.flow == FLOW_CALL && instruction->callee && never_returns(instruction->callee))
        operation.flow = FLOW_STOP;
    return operation;
}
