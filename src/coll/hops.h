/* A step in *hops*, for algorithms in which every member hears from all others by way of a few.
 *
 * A member publishes a flag for each hop, and waits for the same hop's flags of its partners.
 * Every line has one writer, and there is no atomic update. Hop 0 uses the step's ordinary flag.
 * The later ones have two sets of lines, which such steps use in turn: a member that has ended
 * one such step knows that all have begun it, and so have read their last of the one before.
 *
 * A flag's note carries its owner's idea of the call's size, or says that the owner has seen two.
 * A member that sees a disagreement touches no more data, but goes on until it has heard from all,
 * and so all learn of it. tests/model/hops.pml checks the reuse of lines. */
#ifndef HEARTH_COLL_HOPS_H
#define HEARTH_COLL_HOPS_H

#include "coll/slots.h"

/* A part of a vector. */
struct interval {
    int64_t start, length;
};

static inline struct flag_line *hop_flag_of(const struct slots *slots, int hop, int member)
{
    return hop ? &slots->controls[member]->hops[slots->hopped_steps % 2][hop - 1]
               : slots_flag_of(slots, member);
}

static inline char *hop_payload_of(const struct slots *slots, int hop, int member)
{
    return flag_payload(hop_flag_of(slots, hop, member), slots, member);
}

/* The payload is at `line` of the bulk area, or with 0 in the flag. Waking is up to the caller. */
ALWAYS_INLINE void hop_publish(struct coll_run *run, int hop, uint32_t line)
{
    const struct slots *slots = run->slots;
    struct flag_line *flag = hop_flag_of(slots, hop, slots->rank);
    flag->note = unlikely(run->error) ? NOTE_OF_DISAGREEMENT
                                      : (uint64_t)run->call->bytes << FLAG_LINE_BITS | line;
    flag_publish(flag, slots->step);
    run->moved = true;
}

/* Whether these members have all published the hop. If they have, and there is no disagreement,
 * `leaves` points to their payloads, in the list's order. */
bool hop_collect(struct coll_run *run, int hop, struct member_list members);

void hop_wake(const struct slots *slots, struct member_list members);

/* For a member that has heard from all, and has published `published` hops. */
void hops_finish(struct coll_run *run, int published);

/* A fold reads two leaves at a time, which leaves a core waiting if they are short. Ranks that read
 * the same leaves pass different values of `first`, and so fetch them for each other. */
static inline void prefetch_leaves(const char *const *leaves, int count, int first, int64_t bytes)
{
    enum { SHORT_BYTES = KIB };
    for (int turn = 0, i = first; bytes <= SHORT_BYTES && turn < count; turn++) {
        for (int64_t at = 0; at < bytes; at += CACHE_LINE)
            prefetch(leaves[i] + at);
        i = i + 1 < count ? i + 1 : 0;
    }
}

#endif
