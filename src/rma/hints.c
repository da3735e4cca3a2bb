#include "rma/hints.h"

#include "rma/user_memory.h"

static const struct hint {
    const char *key, *initial;
    bool is_switch, is_fixed_at_creation;
} known[] = {
    {"no_locks", "false", .is_switch = true},
    {"accumulate_ordering", .initial = "rar,raw,war,waw"},
    {"accumulate_ops", .initial = "same_op_no_op"},
    {"mpi_accumulate_granularity", .initial = "0"},
    {"same_size", "false", .is_switch = true},
    {"same_disp_unit", "false", .is_switch = true},
    {HINT_APART, "false", .is_switch = true, .is_fixed_at_creation = true},
    {HINT_ALIGNMENT, .is_fixed_at_creation = true},
    {HINT_MEMBIND, .is_fixed_at_creation = true},
    {"mpi_assert_memory_alloc_kinds", .is_fixed_at_creation = true},
};

static void take(struct info *hints, const struct hint *hint, const struct info *given)
{
    const char *value = info_get(given, hint->key);
    if (value && hint->is_switch)
        value = info_get_bool(given, hint->key, false) ? "true" : "false";
    if (value)
        info_set(hints, hint->key, value);
}

struct info *hints_create(const struct info *given)
{
    struct info *hints = info_create();
    for (const struct hint *hint = known; given && hint < known + LENGTH_OF(known); hint++)
        take(hints, hint, given);
    return hints;
}

struct info *hints_report(const struct info *hints)
{
    struct info *report = info_create();
    for (const struct hint *hint = known; hint < known + LENGTH_OF(known); hint++) {
        if (hint->initial)
            info_set(report, hint->key, hint->initial);
        take(report, hint, hints);
    }
    info_set(report, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
    return report;
}

void hints_update(struct info *hints, const struct info *given)
{
    for (const struct hint *hint = known; hint < known + LENGTH_OF(known); hint++)
        if (!hint->is_fixed_at_creation)
            take(hints, hint, given);
}
