#include "topo/hardware.h"
#include "topo/machine.h"
#include "topo/pages.h"

#include "base/settings.h"

#include "unit.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

UNIT_TEST(lists_survive_writing_and_reading)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct id_set set = {0}, copy;
        bool is_member[MAX_IDS] = {0};
        for (uint32_t count = 1 + unit_random(&seed, 2 * MAX_IDS); count--;) {
            int id = (int)unit_random(&seed, MAX_IDS);
            id_set_add(&set, id);
            is_member[id] = true;
        }
        char text[ID_LIST_BYTES];
        assert_true(id_set_parse(&copy, id_set_format(&set, text, sizeof text)));
        for (int id = 0; id < MAX_IDS; id++)
            assert_int_equal(id_set_has(&copy, id), is_member[id]);
    }
}

UNIT_TEST(lists_are_written_as_linux_does)
{
    struct id_set set;
    char short_text[8];
    assert_true(id_set_parse(&set, " 64 ,0-2, 3,63,4095\n"));
    assert_string_equal(ID_LIST(&set), "0-3,63-64,4095");
    assert_string_equal(id_set_format(&set, short_text, sizeof short_text), "0-3,...");
    const char *const faulty[] = {"",     "1,",  "3-1", "-1",
                                  "4096", "1 2", "a",   "99999999999999999999"};
    for (size_t i = 0; i < LENGTH_OF(faulty); i++)
        assert_false(id_set_parse(&set, faulty[i]));
}

UNIT_TEST(policies_are_parsed)
{
    struct memory_policy policy;
    assert_int_equal(memory_policy_parse("Bind:0,2-3", &policy), MPI_SUCCESS);
    assert_int_equal(policy.mode, MEMORY_BIND);
    assert_string_equal(ID_LIST(&policy.nodes), "0,2-3");
    const char *const faulty[] = {"",        "bind", "bind:",   "preferred:0,1",
                                  "local:0", "loc",  "remotely"};
    for (size_t i = 0; i < LENGTH_OF(faulty); i++)
        assert_int_equal(memory_policy_parse(faulty[i], &policy), MPI_ERR_ARG);
}

UNIT_TEST(a_policy_needs_nodes_that_exist)
{
    struct memory_policy policy;
    memory_policy_parse("bind:1000", &policy);
    assert_int_equal(pages_resolve_policy(&policy), MPI_ERR_ARG);
    memory_policy_parse("interleave", &policy);
    assert_int_equal(pages_resolve_policy(&policy), MPI_SUCCESS);
}

UNIT_TEST(the_kernel_and_hwloc_agree_on_nodes)
{
    struct machine quick, whole;
    machine_read_nodes(&quick);
    assert_int_equal(machine_read(&whole), MPI_SUCCESS);
    assert_memory_equal(&quick.usable, &whole.usable, sizeof quick.usable);
    for (int i = 0; i < quick.node_count; i++) {
        struct id_set ours = machine_cpus_of(&quick, LEVEL_NUMA, quick.nodes[i].id);
        struct id_set theirs = machine_cpus_of(&whole, LEVEL_NUMA, quick.nodes[i].id);
        assert_true(id_set_includes(&theirs, &ours));
    }
    machine_free(&quick);
    machine_free(&whole);
}

UNIT_TEST(levels_tell_what_holds_the_binding)
{
    setenv("HWLOC_SYNTHETIC", "package:2 [numa] l3:2 core:2 pu:2", true);
    settings.cpus = "12-14";
    const struct hardware_level expected[] = {{"Machine", 0}, {"Package", 1}, {"NUMANode", 1},
                                              {"L3Cache", 3}, {"Core", -1},   {"PU", -1}};
    struct hardware_level levels[MAX_HARDWARE_LEVELS];
    assert_int_equal(hardware_levels(levels), LENGTH_OF(expected));
    for (size_t i = 0; i < LENGTH_OF(expected); i++) {
        assert_string_equal(levels[i].name, expected[i].name);
        assert_int_equal(levels[i].object, expected[i].object);
        assert_int_equal(hardware_level_named(expected[i].name), i);
    }
    assert_int_equal(hardware_level_named("hwloc://socket"), 1);
    assert_int_equal(hardware_level_named("L2Cache"), -1);
    assert_int_equal(hardware_level_named("unheard-of"), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_survive_writing_and_reading),
        cmocka_unit_test(lists_are_written_as_linux_does),
        cmocka_unit_test(policies_are_parsed),
        cmocka_unit_test(a_policy_needs_nodes_that_exist),
        cmocka_unit_test(the_kernel_and_hwloc_agree_on_nodes),
        cmocka_unit_test(levels_tell_what_holds_the_binding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
