#include "small_machine.h"

/* The small machine, with one piece of its text replaced. */
static bool read_changed(struct hardware *hardware, const char *from, const char *to,
                         char *complaint)
{
    static const char original[] = SMALL_MACHINE;
    char text[sizeof original + 64];
    const char *found = strstr(original, from);
    assert_non_null(found);
    snprintf(text, sizeof text, "%.*s%s%s", (int)(found - original), original, to,
             found + strlen(from));
    return read_text(hardware, text, complaint);
}

UNIT_TEST(units_become_picoseconds)
{
    struct hardware hardware;
    char complaint[COMPLAINT_BYTES];
    assert_true(read_changed(&hardware, "clock_ghz = 1", "clock_ghz = 2.5", complaint));
    assert_int_equal(hardware.cycle, 400);
    assert_int_equal(hardware.same_l3, 20000);
    assert_int_equal(hardware.l3_out, 4000);
    assert_int_equal(hardware_cpus(&hardware), 8);
}

UNIT_TEST(a_file_as_editors_save_it_is_the_same)
{
    struct hardware clean, saved;
    char complaint[COMPLAINT_BYTES];
    assert_true(read_text(&clean, SMALL_MACHINE, complaint));
    assert_true(read_changed(&saved, "packages = 2\n",
                             "\xef\xbb\xbf# a\r\n\r\n\tpackages=2 # b\r\n", complaint));
    assert_memory_equal(&clean, &saved, sizeof clean);
}

UNIT_TEST(a_fault_is_named)
{
    static const char *const cases[][3] = {
        {"packages = 2\n", "", "packages is missing"},
        {"packages = 2", "sockets = 2", "line 1: sockets is no figure"},
        {"packages = 2", "packages 2", "line 1 is not of the form"},
        {"packages = 2", "packages = 2 3", "line 1 is not of the form"},
        {"packages = 2", "packages = 1.5", "give a whole number"},
        {"packages = 2", "packages = 2\npackages = 2", "line 2 gives packages again"},
        {"packages = 2", "packages = 16000000", "at most 64 L3"},
        {"clock_ghz = 1", "clock_ghz = 2,5", "clock_ghz is '2,5'"},
        {"clock_ghz = 1", "clock_ghz = 0", "clock_ghz is '0'"},
        {"clock_ghz = 1", "clock_ghz = nan", "clock_ghz is 'nan'"},
        {"nodes_per_package = 1", "nodes_per_package = 3", "each node must have"},
        {"misses_in_flight = 4", "misses_in_flight = 65", "at most 64"},
        {"l2_kib = 16", "l2_kib = 1", "at least 16"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct hardware hardware;
        char complaint[COMPLAINT_BYTES];
        assert_false(read_changed(&hardware, cases[i][0], cases[i][1], complaint));
        if (!strstr(complaint, cases[i][2]))
            assert_string_equal(complaint, cases[i][2]);
    }
}

UNIT_TEST(nodes_lie_around_or_within_the_l3s)
{
    struct hardware hardware;
    char text[COMPLAINT_BYTES];
    assert_true(read_text(&hardware, SMALL_MACHINE, text));
    hardware_describe(&hardware, text, sizeof text);
    assert_string_equal(text, "package:2 numa:1 l3:2(size=32768) l2:2(size=16384) core:1 pu:1");
    hardware.nodes_per_package = 4;
    hardware_describe(&hardware, text, sizeof text);
    assert_string_equal(text, "package:2 l3:2(size=32768) numa:2 l2:1(size=16384) core:1 pu:1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_become_picoseconds),
        cmocka_unit_test(a_file_as_editors_save_it_is_the_same),
        cmocka_unit_test(a_fault_is_named),
        cmocka_unit_test(nodes_lie_around_or_within_the_l3s),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
