#include "p2p/plan.h"

/* In the order of the words of HEARTH_LARGE_PATH, and of HEARTH_STREAMING. */
enum { PATH_AUTO, PATH_DIRECT, PATH_SYSCALL, PATH_PIPELINE };
enum { STREAMING_AUTO, STREAMING_YES, STREAMING_NO };

/* The edges between sizes, each named for what a message up to it fits in. */
enum fits { IN_SLOT, IN_EAGER_LIMIT, IN_STAGING_ROOM, IN_HALF_L2, ANY_SIZE };

/* A fragment is copied within the L1, and a full pipeline lies in the L2. A buffer shares the L3
 * with its twin, the rest of the program and other ranks, so a part of that is all that it gets. */
enum { COLD_FROM_L3_PART = 8, UNCACHED_FROM_L3_PART = 4 };

/* Packing is slow enough to hide the fixed cost of smaller fragments, which start the receiver
 * sooner. */
enum { PACKED_FRAGMENTS = 8, LEAST_PACKED_PART = 4 };

/* Each fragment has a fixed cost, so a message of several gets long ones, if the L2 holds many. */
enum { LEAST_LONG_FRAGMENTS = 4, LONG_FRAGMENTS_IN_L2 = 16 };

/* One fragment to fill while the other is emptied. */
enum { SHORT_DEPTH = 2 };

/* In microseconds. CMA is nearly as quick as the pipeline only between near caches. */
enum { PATIENCE = 150, NEAR_PATIENCE = 20 };

enum first { NOTHING, A_FRAGMENT, EVERYTHING };
enum depth { SHORT, FULL };

struct plan_rule {
    unsigned traits; /* that the message has, all of them */
    enum fits fits;
    enum protocol protocol;
    enum first first;
    enum depth depth;
};

/* The first row that suits a message is taken. A receiver reads a far buffer more slowly than its
 * sender can push it. If it reads one that is in its sender's L2, the program's next writes there
 * must take each line back. One core cannot keep up with many others. Many peers get little each,
 * so that memory stays bounded. When ranks take turns on the cores, a pipeline's ends are seldom
 * both running. */
/* clang-format off */
static const struct plan_rule rules[] = {
    /* traits                                            fits             protocol           with the RTS */
    {HAS_BUSY_RECEIVER | IS_CONTIGUOUS,                  ANY_SIZE,        PROTOCOL_CMA,      NOTHING,    SHORT},
    {HAS_BUSY_SENDER | IS_CONTIGUOUS,                    ANY_SIZE,        PROTOCOL_CMA,      NOTHING,    SHORT},
    {NEEDS_CTS,                                          IN_EAGER_LIMIT,  PROTOCOL_PIPELINE, EVERYTHING, FULL},
    {0,                                                  IN_SLOT,         PROTOCOL_INLINE,   NOTHING,    FULL},
    {0,                                                  IN_EAGER_LIMIT,  PROTOCOL_EAGER,    NOTHING,    FULL},
    {IS_TO_SELF | IS_CONTIGUOUS,                         ANY_SIZE,        PROTOCOL_DIRECT,   NOTHING,    FULL},
    {IS_SHARED | IS_FAR,                                 ANY_SIZE,        PROTOCOL_PIPELINE, A_FRAGMENT, FULL},
    {IS_SHARED | IS_ONE_OF_MANY,                         ANY_SIZE,        PROTOCOL_DIRECT,   NOTHING,    FULL},
    {IS_SHARED | IS_NEAR,                                IN_HALF_L2,      PROTOCOL_PIPELINE, A_FRAGMENT, FULL},
    {IS_SHARED,                                          ANY_SIZE,        PROTOCOL_DIRECT,   NOTHING,    FULL},
    {IS_ONE_OF_MANY | IS_OVERSUBSCRIBED | IS_CONTIGUOUS, ANY_SIZE,        PROTOCOL_CMA,      NOTHING,    SHORT},
    {IS_ONE_OF_MANY,                                     ANY_SIZE,        PROTOCOL_PIPELINE, NOTHING,    SHORT},
    {IS_OVERSUBSCRIBED | MAY_BE_STAGED,                  IN_STAGING_ROOM, PROTOCOL_STAGED,   NOTHING,    FULL},
    {IS_OVERSUBSCRIBED | IS_CONTIGUOUS,                  ANY_SIZE,        PROTOCOL_CMA,      NOTHING,    FULL},
    {IS_OVERSUBSCRIBED,                                  ANY_SIZE,        PROTOCOL_PIPELINE, NOTHING,    FULL},
    {0,                                                  ANY_SIZE,        PROTOCOL_PIPELINE, A_FRAGMENT, FULL},
};
/* clang-format on */

static int64_t full_fragment(const struct copy_profile *machine)
{
    int64_t within_l1 = INT64_C(1) << (ceil_log2(machine->l1_bytes + 1) - 1);
    return max64(SMALL_PAGE, min64(within_l1, MOST_FRAGMENT));
}

static enum fits fits_of(int64_t bytes, const struct copy_profile *machine,
                         const struct settings *chosen)
{
    if (bytes <= chosen->eager_limit)
        return bytes <= INLINE_BYTES ? IN_SLOT : IN_EAGER_LIMIT;
    if (bytes <= copy_plan_staging_room(machine))
        return IN_STAGING_ROOM;
    return bytes <= machine->l2_bytes / 2 ? IN_HALF_L2 : ANY_SIZE;
}

static const struct plan_rule *rule_for(unsigned traits, enum fits fits)
{
    const struct plan_rule *rule = rules;
    while (rule->traits & ~traits || fits > rule->fits)
        rule++;
    return rule;
}

/* How a message is cut up for the pipeline. */
struct cut {
    int64_t first, fragment;
};

static int64_t packed_fragment(int64_t bytes, int64_t full)
{
    int64_t even = INT64_C(1) << ceil_log2(bytes / PACKED_FRAGMENTS);
    return min64(max64(even, full / LEAST_PACKED_PART), full);
}

/* A returned buffer is quick to fill only as far as it was read, so like fragments are best. The
 * first may end up to a line sooner. */
static struct cut cut_evenly(int64_t bytes, int64_t first, int64_t most)
{
    int64_t rest = bytes - first + CACHE_LINE, count = (rest + most - 1) / most;
    return (struct cut){first, (int64_t)round_up((rest + count - 1) / count, CACHE_LINE)};
}

static struct cut cut_for(int64_t bytes, unsigned traits, bool has_first, int64_t eager_limit,
                          const struct copy_profile *machine)
{
    int64_t full = full_fragment(machine);
    int64_t fragment = traits & IS_CONTIGUOUS ? full : packed_fragment(bytes, full);
    int64_t most_first = has_first ? 2 * eager_limit : 0;
    struct cut usual = {min64(min64(fragment, bytes), most_first), fragment};
    if (!has_first || !(traits & IS_CONTIGUOUS))
        return usual;
    /* Two fragments make a poor pipeline. Between far caches the second would wait for the CTS with
     * nothing to hide that, and between near ones the ends would mostly copy in turn. */
    if (traits & IS_FAR && bytes <= min64(2 * usual.first, LONG_FRAGMENT))
        return (struct cut){bytes, full};
    if (traits & IS_NEAR && usual.first && bytes > full && bytes <= 2 * full)
        return cut_evenly(bytes, min64(bytes / 3, most_first), full / 2);
    if (bytes >= (int64_t)LEAST_LONG_FRAGMENTS * LONG_FRAGMENT &&
        machine->l2_bytes >= (int64_t)LONG_FRAGMENTS_IN_L2 * LONG_FRAGMENT)
        return (struct cut){usual.first, LONG_FRAGMENT};
    return usual;
}

enum copy_kernel copy_plan_fill_kernel(int64_t bytes, enum distance distance,
                                       const struct settings *chosen)
{
    bool streams = chosen->streaming == STREAMING_AUTO ? distance == DISTANCE_FAR
                                                       : chosen->streaming == STREAMING_YES;
    return streams && bytes >= LEAST_PLANNED_BYTES ? COPY_NONTEMPORAL : COPY_NEAR;
}

/* Such a buffer has left the caches before its owner can use it. */
static bool bypasses_caches(int64_t bytes, const struct copy_profile *machine,
                            const struct settings *chosen)
{
    return bytes >= machine->l3_bytes / UNCACHED_FROM_L3_PART && chosen->streaming != STREAMING_NO;
}

/* Lines that nobody reads stay in the writer's cache, where non-temporal stores take twice as long.
 */
enum copy_kernel copy_plan_put_kernel(int64_t bytes, const struct copy_profile *machine,
                                      const struct settings *chosen)
{
    return bypasses_caches(bytes, machine, chosen)
               ? COPY_NONTEMPORAL
               : copy_plan_fill_kernel(bytes, DISTANCE_NEAR, chosen);
}

/* A returned buffer was last read here, so its lines are near whoever gets it next. */
static void choose_kernels(struct copy_plan *plan, int64_t bytes, unsigned traits,
                           const struct copy_profile *machine, const struct settings *chosen)
{
    enum distance distance = traits & IS_FAR ? DISTANCE_FAR : DISTANCE_UNKNOWN;
    plan->is_cold = bytes >= machine->l3_bytes / COLD_FROM_L3_PART;
    plan->fill_returned = plan->is_cold ? COPY_COLD : COPY_NEAR;
    plan->fill_lent = copy_plan_fill_kernel(bytes, distance, chosen) == COPY_NONTEMPORAL
                          ? COPY_NONTEMPORAL
                          : plan->fill_returned;
    if (bypasses_caches(bytes, machine, chosen))
        plan->empty = COPY_NONTEMPORAL;
    else
        plan->empty = traits & IS_NEAR || bytes < LEAST_PLANNED_BYTES ? COPY_NEAR : COPY_FAR;
}

/* A far sender's stores to a mapped buffer go to memory, whereas a pipeline ends in the receiver's
 * L2. That is worth a second copy where far reads are prefetched. */
static bool gains_from_mapping(int64_t bytes, unsigned traits, const struct copy_profile *machine)
{
    return !(traits & IS_FAR) || !machine->prefetches_far_reads || bytes > machine->l2_bytes;
}

static void obey_large_path(struct copy_plan *plan, unsigned traits, int64_t path)
{
    plan->may_use_cma = traits & IS_CONTIGUOUS && (path == PATH_AUTO || path == PATH_SYSCALL);
    plan->sender_uses_cma = path == PATH_SYSCALL || traits & HAS_BUSY_RECEIVER;
    if (path == PATH_AUTO)
        return;
    plan->may_map = path == PATH_DIRECT;
    if (plan->may_use_cma || (plan->may_map && traits & IS_SHARED)) {
        plan->protocol = plan->may_use_cma ? PROTOCOL_CMA : PROTOCOL_DIRECT;
        plan->first_bytes = 0;
    } else {
        plan->protocol = PROTOCOL_PIPELINE;
    }
}

struct copy_plan copy_plan_for(int64_t bytes, unsigned traits, const struct copy_profile *machine,
                               const struct settings *chosen)
{
    int64_t full = full_fragment(machine);
    enum fits fits = fits_of(bytes, machine, chosen);
    const struct plan_rule *rule = rule_for(traits, fits);
    /* Where ranks take turns, large returned buffers save little and double what all-pairs hold. */
    struct copy_plan plan = {.protocol = rule->protocol, .lends_only = traits & IS_OVERSUBSCRIBED};
    choose_kernels(&plan, bytes, traits, machine, chosen);
    if (rule->protocol < PROTOCOL_PIPELINE)
        return plan;

    /* What goes unasked for counts as eager, so it stays in proportion to that limit. */
    struct cut cut =
        cut_for(bytes, traits, rule->first == A_FRAGMENT, chosen->eager_limit, machine);
    int64_t depth = max64(SHORT_DEPTH, min64(machine->l2_bytes / full, MOST_PIPELINE_DEPTH));
    if (cut.fragment == LONG_FRAGMENT)
        depth /= 2;
    plan.first_bytes = cut.first;
    plan.fragment_bytes = cut.fragment;
    /* A far reader waits for the lines, however they are aligned. */
    plan.has_whole_lines = traits & IS_CONTIGUOUS && bytes > plan.first_bytes &&
                           rule->first != EVERYTHING && (traits & IS_NEAR || plan.is_cold);
    plan.depth = rule->depth == FULL ? depth : SHORT_DEPTH;
    plan.two_way_depth = SHORT_DEPTH;
    plan.patience = traits & IS_NEAR ? NEAR_PATIENCE : PATIENCE;
    plan.may_map =
        rule->protocol != PROTOCOL_PIPELINE || gains_from_mapping(bytes, traits, machine);
    obey_large_path(&plan, traits, chosen->large_path);
    if (rule->first == EVERYTHING)
        plan.first_bytes = bytes;
    return plan;
}
