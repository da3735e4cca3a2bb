#include "coll/select.h"

#include "base/error.h"
#include "base/settings.h"
#include "coll/algorithms.h"

#include <inttypes.h>
#include <limits.h>

/* In the order of the words of HEARTH_COLL_ALGORITHM. */
enum family {
    AUTOMATIC,
    DIRECT,
    LOGARITHMIC,
    FLAT,
    TREE,
    RABENSEIFNER,
    HIERARCHICAL,
    FORMER_LEADER_BASED, /* stands for FLAT */
    DOUBLING
};

enum {
    BARRIER = 1 << COLL_BARRIER,
    BCAST = 1 << COLL_BCAST,
    ALLGATHER = 1 << COLL_ALLGATHER,
    ALLTOALL = 1 << COLL_ALLTOALL,
    GATHER = 1 << COLL_GATHER,
    SCATTER = 1 << COLL_SCATTER,
    ALLTOALLV = 1 << COLL_ALLTOALLV,
    IRREGULAR = 1 << COLL_GATHERV | 1 << COLL_SCATTERV | 1 << COLL_NEIGHBOURS,
    REDUCE = 1 << COLL_REDUCE,
    ALLREDUCE = 1 << COLL_ALLREDUCE,
    REDUCE_SCATTER = 1 << COLL_REDUCE_SCATTER,
    SCANS = 1 << COLL_SCAN | 1 << COLL_EXSCAN,
    REDUCTIONS = REDUCE | ALLREDUCE | REDUCE_SCATTER | SCANS,
};

enum cores {
    ALWAYS,
    IF_DEDICATED,
    IF_OVERSUBSCRIBED,
    IF_SPREAD,
    IF_FEW_DOMAINS,
    IF_WIDE, /* more domains than a few, and more ranks than one level joins */
    IF_NONBLOCKING
};
enum { PAIR = PAIR_BYTES, TINY = FLAG_INLINE_BYTES, PACKED = PACKED_MOST_BYTES, ANY = INT_MAX };

struct rule {
    unsigned kinds;
    enum cores cores;
    int most_ranks, most_bytes;
    enum family family;
    algorithm *on_slots;
};

/* The first row that suits a call, and is able to carry it out, is taken. The setting skips the
 * columns in the middle and goes by family. Receivers of a bcast or scatter may have room to spare,
 * so their size decides as little as it can. An allgather's blocks are not packed if they nearly
 * fill a flag. */
/* clang-format off */
static const struct rule rules[] = {
    /* kinds                     cores       ranks bytes     family */
    {BARRIER | ALLREDUCE,        IF_DEDICATED,   2,   PAIR,      FLAT,    pair_meet},
    {BARRIER,                    IF_DEDICATED,   16,  ANY,       FLAT,    flat_barrier},
    {ALLREDUCE,                  IF_DEDICATED,   16,  TINY,      FLAT,    flat_small_allreduce},
    {ALLREDUCE,                  IF_DEDICATED,   2,   ANY,       FLAT,    flat_reduce},
    {SCANS,                      IF_DEDICATED,   16,  TINY,      FLAT,    flat_reduce},
    {REDUCE,                     IF_DEDICATED,   16,  512,       FLAT,    flat_reduce},
    {REDUCE,                     IF_DEDICATED,   12,  KIB,       FLAT,    flat_reduce},
    {ALLREDUCE | SCANS,          IF_DEDICATED,   8,   KIB,       FLAT,    flat_reduce},
    {ALLREDUCE | REDUCE,         IF_DEDICATED,   4,   2 * KIB,   FLAT,    flat_reduce},
    {REDUCE,                     ALWAYS,         3,   ANY,       FLAT,    flat_reduce},
    {SCANS,                      ALWAYS,         4,   ANY,       FLAT,    flat_reduce},
    {REDUCTIONS & ~SCANS,        IF_DEDICATED,   8,   ANY,       RABENSEIFNER, rabenseifner_reduce},
    {REDUCE,                     IF_DEDICATED,   ANY, 512,       DOUBLING, doubling_reduce_to_root},
    {BARRIER | REDUCTIONS,       IF_DEDICATED,   ANY, 512,       DOUBLING, doubling_reduce},
    {ALLREDUCE | SCANS,          IF_WIDE,        64,  1152,      DOUBLING, doubling_reduce},
    {ALLREDUCE | SCANS,          IF_WIDE,        ANY, 768,       DOUBLING, doubling_reduce},
    {REDUCTIONS & ~SCANS,        IF_DEDICATED,   ANY, ANY,       HIERARCHICAL, hierarchical_reduce},

    {BARRIER,                    ALWAYS,     ANY, ANY,       TREE,    tree_barrier},
    {ALLREDUCE,                  IF_OVERSUBSCRIBED, ANY, 16 * KIB,  TREE,    tree_allreduce},
    {ALLREDUCE,                  IF_OVERSUBSCRIBED, 32,  128 * KIB, TREE,    tree_allreduce},
    {REDUCE | SCANS,             IF_OVERSUBSCRIBED, 128, 2 * KIB,   FLAT,    flat_reduce},
    {SCANS,                      IF_OVERSUBSCRIBED, 8,   ANY,       FLAT,    flat_reduce},
    {SCANS,                      ALWAYS,     ANY, 512,       DOUBLING, doubling_reduce},
    {SCANS,                      ALWAYS,     ANY, ANY,       HIERARCHICAL, hierarchical_scan},
    {REDUCTIONS & ~SCANS,        ALWAYS,     128, ANY,       RABENSEIFNER,  rabenseifner_reduce},
    {ALLREDUCE | REDUCE_SCATTER, ALWAYS,     ANY, ANY,       TREE,    tree_allreduce},
    {REDUCE,                     ALWAYS,     ANY, ANY,       TREE,    tree_reduce},

    {BCAST,                      ALWAYS,     16,  ANY,       FLAT,    flat_bcast},
    {BCAST,                      IF_SPREAD,  ANY, ANY,       TREE,    tree_bcast},
    {BCAST,                      ALWAYS,     ANY, ANY,       FLAT,    flat_bcast},
    {SCATTER,                    ALWAYS,     8,   256 * KIB, FLAT,    flat_scatter},
    {GATHER,                     IF_DEDICATED, ANY, ANY,     FLAT,    flat_gather_by_size},
    {GATHER,                     ALWAYS,     ANY, 256 * KIB, FLAT,    flat_gather},
    {ALLGATHER,                  ALWAYS,     32,  ANY,       FLAT,    flat_allgather},
    {ALLGATHER,                  IF_SPREAD,  ANY, TINY / 2,  HIERARCHICAL, hierarchical_allgather},
    {ALLGATHER,                  ALWAYS,     ANY, TINY,      FLAT,    flat_allgather},
    {ALLGATHER,                  IF_DEDICATED, ANY, 192,     HIERARCHICAL, hierarchical_allgather},
    {ALLGATHER,                  IF_FEW_DOMAINS, ANY, PACKED, HIERARCHICAL, hierarchical_allgather},
    {ALLGATHER,                  ALWAYS,     ANY, ANY,       FLAT,    flat_allgather},
    {ALLTOALL,                   ALWAYS,     8,   MIB,       FLAT,    flat_alltoall},
    {ALLTOALL,                   ALWAYS,     ANY, 256 * KIB, FLAT,    flat_alltoall},
    {ALLTOALLV,                  ALWAYS,     ANY, ANY,       FLAT,    flat_alltoallv},
    {IRREGULAR | SCATTER,        ALWAYS,     ANY, ANY,       FLAT,    flat_irregular},

    /* Without slots: */
    {BCAST | ALLGATHER,          ALWAYS,     4,   ANY,       DIRECT,  NULL},
    {BCAST,                      IF_NONBLOCKING, 32, ANY,    DIRECT,  NULL},
    {ALLGATHER,                  ALWAYS,     ANY, 4 * KIB,   LOGARITHMIC, NULL},
    {REDUCTIONS & ~SCANS,        ALWAYS,     ANY, 256 * KIB, LOGARITHMIC, NULL},
    {REDUCTIONS & ~SCANS,        ALWAYS,     ANY, ANY,       DIRECT,  NULL},
    {BARRIER | BCAST | REDUCTIONS, ALWAYS,   ANY, ANY,       LOGARITHMIC, NULL},
    {~(BARRIER | REDUCTIONS),    ALWAYS,     ANY, ANY,       DIRECT,  NULL},
};
/* clang-format on */

enum { RULES_WITHOUT_SLOTS = 7 };

static bool has_cores(const struct coll_run *run, enum cores cores)
{
    const struct slots *slots = run->slots;
    if (cores == IF_NONBLOCKING)
        return !run_is_blocking(run);
    if (cores == IF_FEW_DOMAINS)
        return slots && slots->hierarchy.domain_count <= FEW_DOMAINS;
    if (cores == IF_WIDE)
        return slots && slots->hierarchy.domain_count > FEW_DOMAINS && slots->size > MOST_PARTS;
    bool oversubscribed = slots && slots->oversubscribed,
         spread = slots && slots->hierarchy.is_spread;
    return cores == ALWAYS || cores == (oversubscribed ? IF_OVERSUBSCRIBED : IF_DEDICATED) ||
           (cores == IF_SPREAD && spread);
}

static bool suits(const struct rule *rule, const struct coll_run *run)
{
    return has_cores(run, rule->cores) && run->comm->size <= rule->most_ranks &&
           (rule->most_bytes == ANY || run->call->bytes <= rule->most_bytes);
}

/* Slots need every member to take each step. */
static bool may_be_skipped(const struct collective *call)
{
    return call->kind == COLL_NEIGHBOURS && call->has_isolated_ranks;
}

static bool is_able(const struct rule *rule, const struct coll_run *run)
{
    const struct collective *call = run->call;
    if (rule->family == DIRECT && collective_reduces(call))
        return !comm_is_inter(run->comm) && call->bytes > 0 &&
               run->reduction.element <= REDUCTION_TILE_BYTES;
    if (!rule->on_slots)
        return rule->family == DIRECT || !comm_is_inter(run->comm) ||
               !(1 << call->kind & (BCAST | ALLGATHER));
    if (!run->slots || may_be_skipped(call))
        return false;
    if (rule->on_slots == pair_meet)
        return run->comm->size == 2 && call->bytes <= PAIR;
    if (rule->on_slots == hierarchical_allgather)
        return call->bytes <= PACKED && run->comm->size > 2 && !run->slots->oversubscribed;
    if ((rule->family == DOUBLING || rule->family == HIERARCHICAL) &&
        run->comm->size > LEVELS_MOST_RANKS)
        return false;
    if (rule->family == DOUBLING && call->bytes > DOUBLING_MOST_BYTES)
        return false;
    if (!collective_reduces(call))
        return true;
    int64_t element = run->reduction.element;
    return element <= REDUCTION_TILE_BYTES && (rule->most_bytes != TINY || call->bytes <= TINY) &&
           (rule->family != RABENSEIFNER || element <= run->slots->room_per_member);
}

COLD static const struct rule *forced_rule(const struct coll_run *run)
{
    int64_t forced =
        settings.coll_algorithm == FORMER_LEADER_BASED ? FLAT : settings.coll_algorithm;
    for (const struct rule *rule = rules; rule < rules + LENGTH_OF(rules); rule++)
        if (rule->kinds & 1 << run->call->kind && rule->family == forced && is_able(rule, run))
            return rule;
    return NULL;
}

static const struct rule *choose_rule(const struct coll_run *run)
{
    const struct rule *rule = unlikely(settings.coll_algorithm) ? forced_rule(run) : NULL;
    if (rule)
        return rule;
    unsigned kind = 1 << run->call->kind;
    rule = run->slots ? rules : rules + LENGTH_OF(rules) - RULES_WITHOUT_SLOTS;
    assert(run->slots || (!rule->on_slots && rule[-1].on_slots));
    for (; !(rule->kinds & kind && suits(rule, run) && is_able(rule, run)); rule++)
        assert(rule + 1 < rules + LENGTH_OF(rules));
    return rule;
}

COLD static void trace_choice(const struct coll_run *run, const struct rule *rule)
{
    static const char *const kinds[COLL_KINDS] = {
        "barrier",  "bcast",     "gather",         "gatherv",   "scatter",
        "scatterv", "allgather", "alltoall",       "alltoallv", "neighbours",
        "reduce",   "allreduce", "reduce_scatter", "scan",      "exscan"};
    static const char *const families[] = {"auto",   "direct",  "relayed", "flat",    "tree",
                                           "sliced", "layered", "ferried", "doubling"};
    if (run->comm->rank == 0 && run->call == run->asked)
        warn("%s of %" PRId64 " bytes on %d ranks: %s", kinds[run->call->kind], run->call->bytes,
             run->comm->size, families[rule->family]);
}

/* A reduction's buffers may differ from one start to the next. */
static void plan_messages(struct coll_run *run, enum family family)
{
    struct schedule *kept = &run->sequence->kept_schedule;
    bool may_be_kept =
        run->tag & TAG_PERSISTENT && run->call == run->asked && !collective_reduces(run->call);
    if (may_be_kept && kept->actions) {
        run->schedule = *kept;
        kept->actions = NULL;
        return;
    }
    run->schedule = (struct schedule){.may_be_kept = may_be_kept};
    if (family == DIRECT)
        direct_plan(run);
    else
        logarithmic_plan(run);
}

static inline bool is_chosen_for(const struct rule *rule, struct coll_run run, int64_t bytes)
{
    struct collective call = *run.call;
    call.bytes = bytes;
    run.call = &call;
    return choose_rule(&run) == rule;
}

/* The rule serves all sizes that are too large for the rules before it. A trace names each size. */
static struct choice choice_of(const struct coll_run *run, const struct rule *rule, int64_t element)
{
    int64_t bytes = run->call->bytes;
    if (unlikely(settings.coll_algorithm || settings.coll_trace))
        return (struct choice){bytes, bytes, element, rule->on_slots};
    struct choice choice = {0, rule->most_bytes == ANY ? INT64_MAX : rule->most_bytes, element,
                            rule->on_slots};
    for (const struct rule *earlier = rules; earlier < rule; earlier++)
        if (earlier->kinds & 1 << run->call->kind && earlier->most_bytes != ANY &&
            earlier->most_bytes < bytes)
            choice.least_bytes = max64(choice.least_bytes, earlier->most_bytes + 1);
    assert(is_chosen_for(rule, *run, choice.least_bytes) &&
           is_chosen_for(rule, *run, choice.most_bytes));
    return choice;
}

algorithm *select_algorithm(struct coll_run *run)
{
    const struct collective *call = run->call;
    int64_t element = collective_reduces(call) ? run->reduction.element : 0;
    run->position = (struct position){0};
    algorithm *before = run->slots ? select_as_before(run->slots, call, element) : NULL;
    if (before)
        return before;
    const struct rule *rule = choose_rule(run);
    if (unlikely(settings.coll_trace))
        trace_choice(run, rule);
    if (rule->on_slots) {
        run->slots->choices[call->kind] = choice_of(run, rule, element);
        return rule->on_slots;
    }
    plan_messages(run, rule->family);
    return schedule_advance;
}

enum slots_benefit select_slots_benefit(const struct collective *call)
{
    enum { HEAVY_BYTES = 64 * KIB, MANY_PARTNERS = 16 };
    int64_t forced = settings.coll_algorithm;
    int size = call->comm->size;
    if (size == 1 || comm_is_inter(call->comm) || forced == DIRECT || forced == LOGARITHMIC ||
        may_be_skipped(call))
        return SLOTS_USELESS;
    /* Messages between all pairs would cost a ring for each pair. */
    bool all_pairs =
        (call->kind == COLL_ALLTOALL || call->kind == COLL_ALLTOALLV) && size > MANY_PARTNERS;
    /* Programs give the receivers of a bcast or scatter room to spare, so sizes may differ. */
    bool is_heavy = call->bytes >= HEAVY_BYTES && !collective_is_one_to_all(call);
    return forced || all_pairs || is_heavy ? SLOTS_PAY_AT_ONCE : SLOTS_PAY_IN_TIME;
}
