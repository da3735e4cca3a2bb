#include "wait/wake_many.h"

#include "wait/wait.h"

enum { WORD_BITS = 64 };

/* Pairs with the acquire in take_due, so that a helper sees what the caller has published. */
static void mark_due(int word, uint64_t ranks)
{
    if (ranks)
        atomic_fetch_or_explicit(&own_job->header->due_to_wake[word], ranks, memory_order_release);
}

/* On oversubscribed cores a helper would only take the caller's turn. */
void wake_many(struct peer *const *peers, int count)
{
    int word = 0;
    uint64_t ranks = 0;
    for (int i = 0; i < count; i++) {
        if (!peer_is_armed(peers[i]))
            continue;
        if (wait_is_oversubscribed || peers[i]->job != own_job) {
            peer_wake_armed(peers[i]);
            continue;
        }
        int rank = peer_rank_in_job(peers[i]);
        if (rank / WORD_BITS != word) {
            mark_due(word, ranks);
            word = rank / WORD_BITS;
            ranks = 0;
        }
        ranks |= UINT64_C(1) << rank % WORD_BITS;
    }
    mark_due(word, ranks);
    if (ranks)
        wake_those_due();
}

/* The number of a bit that the caller has cleared, or -1. Helpers start at different ones. */
static int take_due(_Atomic uint64_t *word, int start)
{
    for (uint64_t due = atomic_load_explicit(word, memory_order_relaxed); due;) {
        int bit = due >> start ? start + __builtin_ctzll(due >> start) : __builtin_ctzll(due);
        uint64_t mask = UINT64_C(1) << bit;
        due = atomic_fetch_and_explicit(word, ~mask, memory_order_acquire);
        if (due & mask)
            return bit;
    }
    return -1;
}

void wake_those_due(void)
{
    int own = peer_rank_in_job(own_peer), words = (own_job->header->size - 1) / WORD_BITS + 1;
    for (int i = 0; i < words; i++) {
        int word = (own / WORD_BITS + i) % words;
        for (int bit; (bit = take_due(&own_job->header->due_to_wake[word], own % WORD_BITS)) >= 0;)
            peer_wake_armed(&own_job->peers[word * WORD_BITS + bit]);
    }
}
