#include "coll/hops.h"

/* Looks at every flag that was missing, so that their lines travel side by side. Returns the first
 * that still is, or the count. */
ALWAYS_INLINE int first_missing(const struct slots *slots, size_t flag_offset,
                                struct member_list members, int first)
{
    struct control_block *const *controls = slots->controls;
    uint64_t step = slots->step;
    int missing = members.count;
    for (int i = members.count - 1; i >= first; i--)
        if (!flag_is_of((struct flag_line *)((char *)controls[members.ranks[i]] + flag_offset),
                        step))
            missing = i;
    return missing;
}

bool hop_collect(struct coll_run *run, int hop, struct member_list members)
{
    const struct slots *slots = run->slots;
    size_t offset = (char *)hop_flag_of(slots, hop, slots->rank) - (char *)slots->own;
    int missing = run->position.member;
    while ((missing = first_missing(slots, offset, members, missing)) < members.count)
        if (!spin_again(&run->spins)) {
            run->position.member = missing;
            run->awaited = members.ranks[missing];
            return false;
        }
    run->position.member = 0;

    struct control_block *const *controls = slots->controls;
    const char **leaves = slots->leaves;
    int64_t total = run->call->bytes;
    for (int i = 0; i < members.count; i++) {
        int member = members.ranks[i];
        const struct flag_line *flag = (struct flag_line *)((char *)controls[member] + offset);
        if (unlikely(flag_total(flag) != total))
            run_fail(run, MPI_ERR_TRUNCATE,
                     flag->note == NOTE_OF_DISAGREEMENT ? MPI_ANY_SOURCE : member);
        leaves[i] = flag_payload(flag, slots, member);
    }
    return true;
}

void hop_wake(const struct slots *slots, struct member_list members)
{
    for (int i = 0; i < members.count; i++)
        peer_wake(slots->group->members[members.ranks[i]]);
}

/* Members with another idea of the size may have chosen an algorithm with more hops. */
COLD static void publish_the_rest(struct coll_run *run, int published)
{
    for (int hop = published; hop < MOST_HOPS; hop++)
        hop_publish(run, hop, 0);
    group_wake(run->slots->group);
}

void hops_finish(struct coll_run *run, int published)
{
    enum { STEPS_PER_CLEARING = 16 };
    struct slots *slots = run->slots;
    if (unlikely(run->error))
        publish_the_rest(run, published);
    /* Hops wake only their readers, and leave the mark that makes them look for sleepers. */
    if (unlikely(slots_may_have_sleepers(slots)) && !slots->oversubscribed && slots->rank == 0 &&
        slots->hopped_steps % STEPS_PER_CLEARING == 0)
        slots_wake_all(slots);
    slots->hopped_steps++;
    slots_finish(run, true);
}
