#include "tool/symbols/demangle.h"
#include "unit.h"

#include <stdlib.h>

static void assert_demangled(const char *name, const char *expected)
{
    char *text = demangle(name);
    assert_string_equal(text, expected);
    free(text);
}

UNIT_TEST(gives_cxx_names_without_types)
{
    assert_demangled("_ZN4mesh4GridIdE8exchangeEi", "mesh::Grid<>::exchange");
    assert_demangled("_ZNK4mesh4Grid4sizeEv", "mesh::Grid::size");
    assert_demangled("_Z4sendISt6vectorIiSaIiEEEjRKT_", "send<>");
    assert_demangled("_ZN12_GLOBAL__N_14stepEv.isra.0.cold", "step");
    assert_demangled("_ZN4File4nameB5cxx11Ev", "File::name");
    assert_demangled("_ZN4FileD2Ev", "File::~File");
    assert_demangled("_ZlsR3Logi", "operator<<");
    assert_demangled("_ZlsIiER3LogS1_T_", "operator<<<>");
    assert_demangled("_ZN3VecixEi", "Vec::operator[]");
    assert_demangled("_Znwm", "operator new");
    assert_demangled("_ZZNK4Grid3runEvENKUliE_clEi", "Grid::run::{lambda#1}::operator()");
    assert_demangled("_Znonsense", "_Znonsense");
}

UNIT_TEST(gives_fortran_modules_and_leaves_c_alone)
{
    assert_demangled("__halo_cells_MOD_swap", "halo_cells::swap");
    assert_demangled("_QMhalo_cellsPswap", "halo_cells::swap");
    assert_demangled("halo_cells_mp_swap_", "halo_cells::swap");
    assert_demangled("my_mp_swap", "my_mp_swap");
    assert_demangled("solve._omp_fn.0", "solve");
    assert_demangled("H5Fclose@@HDF5_1.8.7", "H5Fclose");
    assert_demangled("", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_cxx_names_without_types),
        cmocka_unit_test(gives_fortran_modules_and_leaves_c_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
