#include "tool/commands/copy_plan.h"

#include "p2p/plan.h"

#include <stdio.h>

static const char *const protocols[] = {
    [PROTOCOL_INLINE] = "inline", [PROTOCOL_EAGER] = "eager",   [PROTOCOL_PIPELINE] = "pipeline",
    [PROTOCOL_DIRECT] = "direct", [PROTOCOL_STAGED] = "staged", [PROTOCOL_CMA] = "CMA"};
static const char *const kernels[] = {[COPY_NEAR] = "near",
                                      [COPY_FAR] = "far",
                                      [COPY_COLD] = "cold",
                                      [COPY_NONTEMPORAL] = "non-temporal"};

/* The plans of the smallest messages are the same for all, so only the first kind shows them. */
static const struct kind {
    const char *title;
    unsigned traits;
} kinds[] = {
    {"contiguous, near", IS_CONTIGUOUS | IS_NEAR},
    {"contiguous, far", IS_CONTIGUOUS | IS_FAR},
    {"packed, near", IS_NEAR},
    {"MPI_Alloc_mem, near", IS_CONTIGUOUS | IS_SHARED | IS_NEAR},
    {"to many peers, near", IS_CONTIGUOUS | IS_ONE_OF_MANY | IS_NEAR},
    {"of a busy root", IS_CONTIGUOUS | HAS_BUSY_RECEIVER},
    {"oversubscribed", IS_CONTIGUOUS | IS_OVERSUBSCRIBED | MAY_BE_STAGED},
};

enum { LARGEST = 1024 * MIB };

struct row {
    char text[80];
};

static struct row row_for(int64_t bytes, unsigned traits)
{
    struct copy_plan plan = copy_plan_for(bytes, traits, copy_profile(), &settings);
    struct row row;
    char fragments[24] = "";
    if (plan.protocol == PROTOCOL_PIPELINE && plan.first_bytes == bytes)
        snprintf(fragments, sizeof fragments, "one");
    else if (plan.protocol == PROTOCOL_PIPELINE) /* by the size of their cells */
        snprintf(fragments, sizeof fragments, "%d x %d KiB", plan.depth,
                 (1 << ceil_log2(plan.fragment_bytes)) / KIB);
    if (plan.protocol == PROTOCOL_INLINE || plan.protocol == PROTOCOL_CMA)
        snprintf(row.text, sizeof row.text, "%s", protocols[plan.protocol]);
    else
        snprintf(row.text, sizeof row.text, "%-9s %-12s %-13s %s", protocols[plan.protocol],
                 fragments, kernels[plan.fill_lent], kernels[plan.empty]);
    return row;
}

/* The first size above `from` with another row, or LARGEST. A row may come again, but only after
 * the size has doubled. */
static int64_t next_edge(int64_t from, unsigned traits)
{
    struct row row = row_for(from, traits);
    int64_t same = from, other = from + 1;
    for (; other < LARGEST && strcmp(row_for(other, traits).text, row.text) == 0; other *= 2)
        same = other;
    other = min64(other, LARGEST);
    while (other - same > 1) {
        int64_t middle = (same + other) / 2;
        *(strcmp(row_for(middle, traits).text, row.text) == 0 ? &same : &other) = middle;
    }
    return other;
}

static void show_kind(const struct kind *kind)
{
    const char *title = kind->title;
    for (int64_t bytes = kind == kinds ? 0 : LEAST_PLANNED_BYTES; bytes < LARGEST;
         bytes = next_edge(bytes, kind->traits), title = "")
        printf("  %-20s %10lld  %s\n", title, (long long)bytes, row_for(bytes, kind->traits).text);
}

static void show_flag(const char *name, bool value)
{
    printf("  %-30s %s\n", name, value ? "yes" : "no");
}

void show_copy_plan(void)
{
    const struct copy_profile *machine = copy_profile();
    printf("\nCopy profile\n  %-30s %d KiB, %d KiB, %d KiB\n", "L1, L2 and L3",
           (int)(machine->l1_bytes / KIB), (int)(machine->l2_bytes / KIB),
           (int)(machine->l3_bytes / KIB));
    show_flag("virtual machine", machine->is_virtual);
    show_flag("rep movsb has a cliff", machine->rep_movsb_has_cliff);
    show_flag("rep movsb is preferred", machine->prefers_rep_movsb);
    show_flag("far reads are prefetched", machine->prefetches_far_reads);
    puts("\nCopy plan (docs/messages.md explains it)");
    printf("  %-20s %10s  %-9s %-12s %-13s %s\n", "message", "from bytes", "protocol", "fragments",
           "copy in", "copy out");
    for (size_t i = 0; i < LENGTH_OF(kinds); i++)
        show_kind(&kinds[i]);
}
