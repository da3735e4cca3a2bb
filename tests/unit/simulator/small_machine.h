/* Two packages, each of two L3s with two cores, and round figures that can be added by hand. */
#pragma once

#include "model/core.h"

#include <string.h>

#include "unit.h"

#define SMALL_MACHINE                                                                              \
    "packages = 2\nnodes_per_package = 1\nl3s_per_package = 2\ncores_per_l3 = 2\n"                 \
    "threads_per_core = 1\nl2_kib = 16\nl3_kib = 32\nmisses_in_flight = 4\nstring_slowdown = 1\n"  \
    "clock_ghz = 1\nl3_hit_ns = 10\nsame_l3_ns = 20\nsame_package_ns = 100\n"                      \
    "other_package_ns = 200\nmemory_ns = 120\ncopy_gb_per_s = 64\ncore_gb_per_s = 64\n"            \
    "l3_in_gb_per_s = 32\nl3_out_gb_per_s = 16\nnode_gb_per_s = 64\npackage_link_gb_per_s = 8\n"   \
    "atomic_ns = 5\npause_ns = 30\nclock_read_ns = 1\nsystem_call_ns = 1\npage_fault_ns = 1\n"     \
    "cma_page_ns = 1\nwake_call_ns = 1\nwake_delay_ns = 1\n"

/* Cores, as seen from the first. */
enum { FIRST, SAME_L3, SAME_PACKAGE, ITS_NEIGHBOUR, OTHER_PACKAGE };

#define assert_nanoseconds(time, wanted) assert_int_equal(time, NANOSECONDS(wanted))

static inline bool read_text(struct hardware *hardware, const char *text, char *complaint)
{
    FILE *file = fmemopen((void *)text, strlen(text), "r");
    bool is_good = hardware_read(hardware, file, complaint);
    fclose(file);
    return is_good;
}

/* The model frees nothing, so each test's stays within reach of the leak checker. */
struct world {
    struct fabric fabric;
    struct page pages[32];
    struct core cores[8];
    struct world *earlier;
};

static struct world *world;

static inline int make_world(void **unused_state)
{
    (void)unused_state;
    struct hardware hardware;
    char complaint[COMPLAINT_BYTES];
    struct world *earlier = world;
    world = zeroed(1, sizeof *world);
    world->earlier = earlier;
    assert_true(read_text(&hardware, SMALL_MACHINE, complaint));
    fabric_open(&world->fabric, &hardware);
    for (size_t i = 0; i < sizeof world->pages / sizeof *world->pages; i++)
        world->pages[i].key = i + 1;
    for (size_t i = 0; i < sizeof world->cores / sizeof *world->cores; i++)
        world->cores[i] = (struct core){.fabric = &world->fabric, .cycle = hardware.cycle};
    return 0;
}

static inline struct copy *copy_in(int core, int page)
{
    return cache_copy_of(&world->fabric.cores[core].cache, &world->pages[page]);
}

#define WORLD_TEST(name) cmocka_unit_test_setup(name, make_world)
