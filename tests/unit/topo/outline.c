/* The quick reading of a machine, from made-up files of /sys. */
#include "base/memory.h"
#include "topo/sysfs.h"

#include "unit.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void write_file(int cpu, const char *name, const char *text)
{
    char path[200];
    snprintf(path, sizeof path, "%s/system/cpu/cpu%d/%s", sysfs_devices, cpu, name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

/* `lists` are separated by spaces. */
static void write_lists(const char *name, const char *lists)
{
    char *copy = memory_copy_string(lists), *rest = copy;
    struct id_set cpus;
    for (char *list; (list = strsep(&rest, " ")) && id_set_parse(&cpus, list);)
        FOR_EACH_ID (cpu, &cpus)
            write_file(cpu, name, list);
    free(copy);
}

/* Each usable CPU in order, as cpu:core:l3:package. */
static char *outline(const char *usable, const char *cores, const char *caches,
                     const char *packages)
{
    static char text[KIB];
    write_lists("topology/thread_siblings_list", cores);
    write_lists("cache/index3/shared_cpu_list", caches);
    write_lists("topology/core_siblings_list", packages);
    struct machine machine = {.threads = memory_zeroed(MAX_IDS, sizeof *machine.threads)};
    id_set_parse(&machine.usable, usable);
    FOR_EACH_ID (cpu, &machine.usable)
        machine.threads[machine.thread_count++] =
            (struct hwthread){cpu, {-1, -1, -1, -1, 0, -1}, 0};
    machine_read_outline(&machine);
    FILE *out = fmemopen(text, sizeof text, "w");
    for (int i = 0; i < machine.thread_count; i++) {
        const int *object = machine.threads[i].object;
        fprintf(out, "%s%d:%d:%d:%d", i ? " " : "", machine.threads[i].cpu, object[LEVEL_CORE],
                object[LEVEL_L3], object[LEVEL_PACKAGE]);
    }
    fclose(out);
    machine_free(&machine);
    return text;
}

UNIT_TEST(packages_with_alternating_numbers)
{
    sysfs_devices = "alternating";
    assert_string_equal(outline("0-3,5-7", "0,4 1,5 2,6 3,7", "0,4 2,6 1,3,5,7", "0,2,4,6 1,3,5,7"),
                        "0:0:0:0 2:2:2:0 6:2:2:0 1:1:1:1 5:1:1:1 3:3:1:1 7:3:1:1");
}

UNIT_TEST(cores_of_two_widths)
{
    sysfs_devices = "hybrid";
    assert_string_equal(outline("0-5", "0-1 2-3 4 5", "0-5", "0-5"),
                        "0:0:0:0 1:0:0:0 2:2:0:0 3:2:0:0 4:4:0:0 5:5:0:0");
}

UNIT_TEST(one_l3_and_one_node_are_uniform)
{
    sysfs_devices = "uniform";
    write_file(0, "cache/index3/shared_cpu_list", "0-3\n");
    struct hwthread threads[] = {{.cpu = 0}, {.cpu = 3}};
    struct machine machine = {.threads = threads, .thread_count = 2, .node_count = 2};
    assert_true(id_set_parse(&machine.usable, "0,3"));
    assert_false(machine_read_if_uniform(&machine));
    machine.node_count = 1;
    assert_true(machine_read_if_uniform(&machine));
    assert_int_equal(machine_count(&machine, LEVEL_CORE), 2);
    assert_int_equal(machine_count(&machine, LEVEL_L3), 1);
    id_set_add(&machine.usable, 4);
    assert_false(machine_read_if_uniform(&machine));
}

UNIT_TEST(no_files_at_all)
{
    sysfs_devices = "absent";
    assert_string_equal(outline("2-3", "", "", ""), "2:2:-1:-1 3:3:-1:-1");
}

UNIT_TEST(a_process_finds_where_it_runs)
{
    struct id_set here = {0};
    id_set_add(&here, sched_getcpu());
    assert_int_equal(sched_setaffinity(0, sizeof here, (cpu_set_t *)&here), 0);
    sysfs_devices = "here";
    write_file(sched_getcpu(), "cache/index2/level", "3\n");
    write_file(sched_getcpu(), "cache/index2/shared_cpu_list", "40-47\n");
    assert_int_equal(sysfs_current_object(LEVEL_L3), 40);
    assert_int_equal(sysfs_current_object(LEVEL_PACKAGE), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packages_with_alternating_numbers), cmocka_unit_test(cores_of_two_widths),
        cmocka_unit_test(one_l3_and_one_node_are_uniform), cmocka_unit_test(no_files_at_all),
        cmocka_unit_test(a_process_finds_where_it_runs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
