/* Ranks form *teams* of RADIX neighbours, those form teams of teams, and so on. A team counts its
 * arrivals at its first rank, and the last to arrive goes on to the next level. So nobody waits on
 * the way up.
 *
 * On the way down each rank polls its own record, and then releases its children: a rank's parent
 * is its number with the last nonzero digit cleared. The last of all does that for rank 0, which
 * may not be running. A record's release is the last that others do to it. */
#include "rma/barrier.h"

/* Where ranks share cores, each level on the way down costs every rank a turn on one. */
enum { RADIX = 8, OVERSUBSCRIBED_RADIX = 64 };

struct barrier_tree {
    const struct win *win;
    enum barrier_purpose purpose;
    int radix;
};

static struct win_barrier *barrier_of(const struct barrier_tree *tree, int rank)
{
    return &tree->win->targets[rank].member->barriers[tree->purpose];
}

/* True for the last of all. */
static bool arrive(const struct barrier_tree *tree)
{
    int rank = tree->win->rank, size = tree->win->size;
    for (int level = 0, width = 1; width < size; level++, width *= tree->radix) {
        int team = width * tree->radix, first = rank - rank % team;
        int parts = (int)(min64(team, size - first) + width - 1) / width;
        _Atomic uint8_t *arrivals = &barrier_of(tree, first)->arrivals[level];
        /* Pairs with itself, so that the last has seen what the others did. */
        if (atomic_fetch_add_explicit(arrivals, 1, memory_order_acq_rel) + 1 < parts)
            return false;
        atomic_store_explicit(arrivals, 0, memory_order_relaxed);
    }
    return true;
}

static void release(const struct barrier_tree *tree, int rank)
{
    /* Pairs with the acquire in barrier_pass. */
    atomic_fetch_add_explicit(&barrier_of(tree, rank)->releases, 1, memory_order_release);
    peer_wake(win_peer(tree->win, rank));
}

/* Those with the most descendants come first. */
static void release_children(const struct barrier_tree *tree, int parent)
{
    int size = tree->win->size, team = 1;
    while (team < size && parent % (team * tree->radix) == 0)
        team *= tree->radix;
    for (int width; (width = team / tree->radix) > 0; team = width)
        for (int child = parent + width; child < min64(parent + team, size); child += width)
            release(tree, child);
}

void barrier_pass(const struct win *win, enum barrier_purpose purpose)
{
    struct barrier_tree tree = {win, purpose,
                                win->is_oversubscribed ? OVERSUBSCRIBED_RADIX : RADIX};
    _Atomic uint32_t *releases = &barrier_of(&tree, win->rank)->releases;
    uint32_t before = atomic_load_explicit(releases, memory_order_relaxed);
    if (arrive(&tree)) {
        release_children(&tree, 0);
        release(&tree, 0);
    }
    struct wait wait = wait_for(WAIT_COLLECTIVE, win->comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    while (atomic_load_explicit(releases, memory_order_acquire) == before)
        progress_wait(&wait);
    if (win->rank > 0)
        release_children(&tree, win->rank);
}
