/* Symbols as compilers write them, and the names in the sources that they came from. */
#include "../base/check.h"

#include "base/scope.h"
#include "base/text.h"
#include "symbols/names.h"

static void expect(const char *symbol, const char *expected, bool outlined, bool fortran)
{
    AUTO(source_name) struct source_name name = {0};
    assert_ok(source_name_init(&name, symbol, fortran));
    assert_string_equal(name.name, expected);
    REQUIRE(name.outlined == outlined, "%s: outlined is %d", symbol, name.outlined);
}

static void expect_name(const char *symbol, const char *expected)
{
    expect(symbol, expected, false, false);
}

static void expect_region(const char *symbol, const char *parent)
{
    expect(symbol, parent, true, true);
}

static bool same_function(const char *first, const char *second)
{
    AUTO(source_name) struct source_name a = {0};
    AUTO(source_name) struct source_name b = {0};
    assert_ok(source_name_init(&a, first, false));
    assert_ok(source_name_init(&b, second, false));
    return !strcmp(a.signature, b.signature);
}

TEST(what_is_not_mangled_stays)
{
    static const char *const plain[] = {
        "a",
        "i",
        "Ss",
        "_Z",
        "_Zebra",
        "_ZGVdN4v_sin",
        "_Q",
        "_QUEUE",
        "__MOD_x",
        "__my_MOD_",
        "__IO_MOD_x",
        "L_x",
        "__nv_",
        "__nv_sin",
        "L_1__par_x",
        "main.partial",
        "runtime.coldly",
        "dgemm_",
        "a_mp_b",
        "_",
        ".",
        "",
        "MPI_Send",
        "Get_mp_x_",
    };
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        expect_name(plain[i], plain[i]);
}

TEST(cpp_is_qualified_and_has_no_parameters_or_return_type)
{
    expect_name("_Z5relaxPdi", "relax");
    expect_name("_ZNK4mesh4grid4sizeEv", "mesh::grid::size");
    expect_name("_ZN4mesh3sumIdLi3EEET_PKS1_", "mesh::sum<double, 3>");
    expect_name("_ZN12_GLOBAL__N_14stepEv", "(anonymous namespace)::step");
    expect_name("_ZL4stepv", "step");
    expect_name("_ZN3vecpLERKS_", "vec::operator+=");
    expect_name("_ZN3vecclEi", "vec::operator()");
    expect_name("_ZN3vecD2Ev", "vec::~vec");
    expect_name("_Znwm", "operator new");
    expect_name("_Z5titleB5cxx11v", "title");
    expect_name("_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()");
}

static char *repeat(const char *head, const char *part, size_t times, const char *tail)
{
    char *text = NULL;
    assert_ok(text_set(&text, "%s", head));
    while (times--)
        assert_ok(text_set(&text, "%s%s", text, part));
    assert_ok(text_set(&text, "%s%s", text, tail));
    return text;
}

TEST(long_symbols_are_demangled_up_to_the_limit)
{
    AUTO_FREE char *usual = repeat("_Z1f", "10expression", 1000, "");
    expect_name(usual, "f");
    AUTO_FREE char *deep = repeat("_Z1f", "PP", LONGEST_MANGLED_SYMBOL / 2 - 4, "i");
    expect_name(deep, deep); /* the demangler gives up, within its stack */
    AUTO_FREE char *huge = repeat("_Z1f", "10expression", LONGEST_MANGLED_SYMBOL / 12 + 1, "");
    expect_name(huge, huge);
}

TEST(clones_are_their_function)
{
    static const char *const clones[] = {
        "f.cold",        "f.cold.12", "f.part.0",      "f.isra.0",    "f.constprop.1.isra.0",
        "f.part.0.cold", "__GI_f",    "f@@GLIBC_2.34", "f.localalias"};
    for (size_t i = 0; i < COUNT_OF(clones); i++) {
        expect_name(clones[i], "f");
        assert_true(same_function(clones[i], "f"));
    }
    assert_true(same_function("_Z1fi.constprop.0", "_Z1fi"));
    assert_true(same_function("_ZN1aC1Ev", "_ZN1aC2Ev"));
    assert_true(same_function("f.lto_priv.1.cold", "f.lto_priv.1"));
}

TEST(overloads_instances_and_renamed_statics_differ)
{
    assert_false(same_function("_Z1fi", "_Z1fd"));
    assert_false(same_function("_Z1fIiEvv", "_Z1fIdEvv"));
    assert_false(same_function("f.lto_priv.0", "f.lto_priv.1"));
    assert_false(same_function("f.llvm.123", "f.llvm.456"));
    assert_false(same_function("inner.0", "inner.1"));
    expect_name("f.lto_priv.0", "f");
    expect_name("_ZL1fv.llvm.123", "f");
    expect_name("inner.0.constprop.0", "inner");
}

TEST(fortran_of_each_compiler)
{
    expect_name("__solver_MOD_relax", "solver::relax");
    expect_name("__solver.impl_MOD_relax.part.0", "solver.impl::relax");
    expect_name("MAIN__", "MAIN__");
    expect_name("_QQmain", "MAIN__");
    expect_name("_QPrelax", "relax");
    expect_name("_QMsolverPrelax", "solver::relax");
    expect_name("_QMsolverFrelaxPinner", "solver::relax::inner");
    expect_name("_QFPshow", "show");
    expect_name("solver_mp_relax_", "solver::relax");
    expect_name("heat_IP_show_", "heat::show");
    expect("relax_", "relax", false, true);
    expect("MAIN__", "MAIN__", false, true);
    expect("_gfortran_st_write", "_gfortran_st_write", false, true);
}

TEST(regions_of_each_compiler)
{
    expect_region("relax._omp_fn.0", "relax");
    expect_region("_ZN4mesh5relaxEi._omp_fn.12.cold", "mesh::relax");
    expect_region("MAIN__._omp_fn.0", "MAIN__");
    expect_region("__solver_MOD_relax._omp_fn.1", "solver::relax");
    expect_region(".omp_outlined.", "");
    expect_region(".omp_outlined..7", "");
    expect_region(".omp_outlined._debug__.3", "");
    expect_region(".omp_task_entry.", "");
    expect_region("relax.omp_outlined", "relax");
    expect_region("_Z5relaxi.omp_outlined_debug__.2", "relax");
    expect_region("relax.omp_outlined.omp.reduction.reduction_func", "relax");
    expect_region("_QQmain..omp_par", "MAIN__");
    expect_region("_QMsolverPrelax..omp_par.2", "solver::relax");
    expect_region("relax_..omp_par", "relax");
    expect_region("relax.DIR.OMP.PARALLEL.2", "relax");
    expect_region("solver_mp_relax_.DIR.OMP.PARALLEL.LOOP.2.split41", "solver::relax");
    expect_region("L_main_12__par_region0_2_0", "main");
    expect_region("L_MAIN___38__par_loop1_2_1", "MAIN__");
    expect_region("L__Z5relaxi_7__par_loop0_2_0", "relax");
    expect_region("__nv_MAIN__F1L38_1", "MAIN__");
    expect_region("__nv_get_Flux_F1L9_2", "get_Flux");
}

static void expect_dropped(const char *name, const char *expected)
{
    AUTO_FREE char *text = NULL;
    assert_ok(text_set(&text, "%s", name));
    name_drop_template_arguments(text);
    assert_string_equal(text, expected);
}

TEST(template_arguments_can_be_dropped)
{
    expect_dropped("grid<vec<double> >::fill<2>", "grid::fill");
    expect_dropped("grid<int>::operator<<", "grid::operator<<");
    expect_dropped("grid<int>::operator->", "grid::operator->");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_not_mangled_stays),
        cmocka_unit_test(cpp_is_qualified_and_has_no_parameters_or_return_type),
        cmocka_unit_test(long_symbols_are_demangled_up_to_the_limit),
        cmocka_unit_test(clones_are_their_function),
        cmocka_unit_test(overloads_instances_and_renamed_statics_differ),
        cmocka_unit_test(fortran_of_each_compiler),
        cmocka_unit_test(regions_of_each_compiler),
        cmocka_unit_test(template_arguments_can_be_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
