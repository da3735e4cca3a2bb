/* Each target has a ticket lock, with Dice and Kogan's waiting array: only requests with at most
 * one writer ahead poll the lock. The others each poll a *turn*, a counter that the target's rank
 * and the ticket choose among the members' lines. A writer that leaves raises the turn of those who
 * now come next but one, if any. A turn only makes its waiters look at their lock again, so any may
 * share it, and a hand-over costs a few lines however long the queue is.
 *
 * MPI_Win_lock_all could take a shared ticket from every target, but most programs that call it
 * never lock exclusively. So the window has a *mode*:
 *
 *     BY_FLAG      lock_all sets a flag on the rank's own line, and no exclusive lock is held.
 *     DRAINING     An exclusive locker has its ticket, and waits for all flags to clear.
 *     BY_TICKETS   No flag is in force.
 *     PROBING      The same, while one lock_all reads every lock.
 *
 * If the probe finds no writer, and none has come to drain meanwhile, the mode goes back to
 * BY_FLAG. Otherwise lock_all takes the tickets; holding them all proves the same.
 *
 * A flag is set, or a ticket taken, before the mode is read; and the mode is changed before the
 * flags or the locks are read. All that is sequentially consistent, so one sees the other. */
#include "rma/lock.h"

#include "base/clock.h"

/* How long lock_all keeps some tickets while it waits for another. */
enum { HOLD_AND_WAIT_TIME = 20 * MILLISECOND };

static void drain_flags(struct win *win, int wanted_rank)
{
    atomic_int *mode = &win->first->lock_all_mode;
    atomic_store_explicit(mode, LOCK_ALL_DRAINING, memory_order_seq_cst);
    for (int rank = 0; rank < win->size; rank++) {
        struct wait wait = wait_for(WAIT_LOCK, win->comm, wanted_rank, MPI_ANY_TAG);
        while (atomic_load_explicit(&win->targets[rank].member->holds_all, memory_order_seq_cst))
            progress_wait(&wait);
    }
    atomic_store_explicit(mode, LOCK_ALL_BY_TICKETS, memory_order_release);
}

static _Atomic uint32_t *turn_of(const struct win *win, int rank, uint32_t writers)
{
    return &win->targets[(writers + rank) % (uint32_t)win->size].member->turn;
}

static void await_turn(struct win *win, int rank, uint64_t ticket)
{
    _Atomic uint32_t *turn = turn_of(win, rank, ticket_writers(ticket));
    struct wait wait = wait_for(WAIT_LOCK, win->comm, rank, MPI_ANY_TAG);
    for (;;) {
        /* Pairs with the release in lock_hand_over. */
        uint32_t seen = atomic_load_explicit(turn, memory_order_acquire);
        if (ticket_writers_ahead(&win->targets[rank].member->lock, ticket) <= 1)
            return;
        while (atomic_load_explicit(turn, memory_order_relaxed) == seen)
            progress_wait(&wait);
    }
}

/* A member's `lock_waits` is the sum of its threads' keys. With one thread that is its key; with
 * more it is at least two of ONE_LOCK_WAIT. */
enum { KEY_RANK_SHIFT = 32 };
#define ONE_LOCK_WAIT ((uint64_t)MAX_RANKS << KEY_RANK_SHIFT)

static uint64_t wait_key(int rank, uint32_t writers)
{
    return ONE_LOCK_WAIT + ((uint64_t)(rank % MAX_RANKS) << KEY_RANK_SHIFT) + writers;
}

static void await_grant(struct win *win, int rank, uint64_t ticket, bool exclusive)
{
    uint64_t key = wait_key(rank, ticket_writers(ticket));
    /* The fence that arms a sleeper publishes it. */
    atomic_fetch_add_explicit(&win->own->lock_waits, key, memory_order_relaxed);
    if (ticket_writers_ahead(&win->targets[rank].member->lock, ticket) > 1)
        await_turn(win, rank, ticket);
    struct wait wait = wait_for(WAIT_LOCK, win->comm, rank, MPI_ANY_TAG);
    while (!ticket_is_granted(&win->targets[rank].member->lock, ticket, exclusive))
        progress_wait(&wait);
    atomic_fetch_sub_explicit(&win->own->lock_waits, key, memory_order_relaxed);
}

void lock_await(struct win *win, int rank, uint64_t ticket, bool exclusive)
{
    if (!ticket_is_granted(&win->targets[rank].member->lock, ticket, exclusive))
        await_grant(win, rank, ticket, exclusive);
    if (exclusive && !lock_flags_are_drained(win))
        drain_flags(win, rank);
}

/* Those whose lock it is now, and those who come next, so that they are awake by then. */
static void wake_successors(const struct win *win, int rank, uint32_t writers)
{
    for (int origin = 0; origin < win->size; origin++) {
        if (!peer_is_armed(win_peer(win, origin)))
            continue;
        uint64_t waits =
            atomic_load_explicit(&win->targets[origin].member->lock_waits, memory_order_relaxed);
        if (waits == wait_key(rank, writers) || waits == wait_key(rank, writers + 1) ||
            waits >= 2 * ONE_LOCK_WAIT)
            peer_wake(win_peer(win, origin));
    }
}

void lock_hand_over(struct win *win, int rank, uint64_t releases, bool raises_turn)
{
    uint32_t writers = ticket_writers(releases);
    if (raises_turn)
        atomic_fetch_add_explicit(turn_of(win, rank, writers + 1), 1, memory_order_release);
    if (group_may_have_sleepers(win->comm->group))
        wake_successors(win, rank, writers);
}

static bool flags_suffice(const struct win *win)
{
    return atomic_load_explicit(&win->first->lock_all_mode, memory_order_seq_cst) ==
           LOCK_ALL_BY_FLAG;
}

static void clear_flag(struct win *win)
{
    atomic_store_explicit(&win->own->holds_all, false, memory_order_seq_cst);
    if (!flags_suffice(win))
        group_wake(win->comm->group);
}

static void release_tickets(struct win *win, int first, int count)
{
    for (int i = 0; i < count; i++)
        lock_release(win, (first + i) % win->size, false);
}

/* Goes round the ranks. Whoever has the lock that it waits for may want one that it holds, which
 * would be a deadlock: so after a long wait it lets those go, and starts the round from there. */
static void take_all_tickets(struct win *win)
{
    for (int first = 0, held = 0; held < win->size; held++) {
        int rank = (first + held) % win->size;
        struct ticket_lock *lock = &win->targets[rank].member->lock;
        uint64_t ticket = ticket_take(lock, false);
        if (ticket_is_granted(lock, ticket, false))
            continue;
        int64_t deadline = clock_now() + HOLD_AND_WAIT_TIME;
        struct wait wait = brief_wait();
        while (held > 0 && !ticket_is_granted(lock, ticket, false)) {
            progress_wait(&wait);
            if (clock_now() > deadline) {
                release_tickets(win, first, held);
                first = rank;
                held = 0;
            }
        }
        lock_await(win, rank, ticket, false);
    }
}

static bool try_flag(struct win *win)
{
    atomic_store_explicit(&win->own->holds_all, true, memory_order_seq_cst);
    if (likely(flags_suffice(win)))
        return true;
    clear_flag(win);
    return false;
}

static bool has_writers(const struct win *win)
{
    for (int rank = 0; rank < win->size; rank++)
        if (ticket_has_writers(&win->targets[rank].member->lock))
            return true;
    return false;
}

/* Returns the mode that it found, which is `from` if it has changed it. */
static int change_mode(const struct win *win, int from, int to)
{
    atomic_compare_exchange_strong_explicit(&win->first->lock_all_mode, &from, to,
                                            memory_order_seq_cst, memory_order_seq_cst);
    return from;
}

/* One rank reads the locks, and those that come meanwhile wait for what it finds. The mode names
 * that rank, so that it cannot end a later probe of another's. */
static void probe_for_writers(const struct win *win)
{
    atomic_int *mode = &win->first->lock_all_mode;
    int own_probe = LOCK_ALL_PROBING + win->rank;
    int found = atomic_load_explicit(mode, memory_order_relaxed);
    if (found == LOCK_ALL_BY_TICKETS)
        found = change_mode(win, found, own_probe);
    if (found == LOCK_ALL_BY_TICKETS)
        change_mode(win, own_probe, has_writers(win) ? LOCK_ALL_BY_TICKETS : LOCK_ALL_BY_FLAG);
    struct wait wait = brief_wait();
    while (found >= LOCK_ALL_PROBING && atomic_load_explicit(mode, memory_order_relaxed) == found)
        progress_wait(&wait);
}

void lock_acquire_all(struct win *win)
{
    if (likely(try_flag(win)))
        return;
    probe_for_writers(win);
    if (try_flag(win))
        return;
    take_all_tickets(win);
    /* The next exclusive ticket is granted after these are released, and so sees both stores. */
    atomic_store_explicit(&win->own->holds_all, true, memory_order_seq_cst);
    atomic_store_explicit(&win->first->lock_all_mode, LOCK_ALL_BY_FLAG, memory_order_seq_cst);
    release_tickets(win, 0, win->size);
}

void lock_release_all(struct win *win)
{
    clear_flag(win);
}
