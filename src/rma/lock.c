/* Each target has a ticket lock. MPI_Win_lock_all could take a shared ticket from every one, but
 * most programs that call it never lock exclusively. So the window has a *mode*:
 *
 *     BY_FLAG      lock_all sets a flag on the rank's own line, and no exclusive lock is held.
 *     DRAINING     An exclusive locker has its ticket, and waits for all flags to clear.
 *     BY_TICKETS   No flag is in force. lock_all takes the tickets; holding them all proves that
 *                  nobody has an exclusive one, so it may go back to BY_FLAG.
 *
 * A flag is set before the mode is read, and the mode is changed before the flags are read, all
 * sequentially consistent: so either lock_all sees the change or the exclusive locker sees the
 * flag. */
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

void lock_await(struct win *win, int rank, uint64_t ticket, bool exclusive)
{
    struct wait wait = wait_for(WAIT_LOCK, win->comm, rank, MPI_ANY_TAG);
    while (!ticket_is_granted(&win->targets[rank].member->lock, ticket, exclusive))
        progress_wait(&wait);
    if (exclusive && !lock_flags_are_drained(win))
        drain_flags(win, rank);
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

void lock_acquire_all(struct win *win)
{
    atomic_store_explicit(&win->own->holds_all, true, memory_order_seq_cst);
    if (likely(flags_suffice(win)))
        return;
    clear_flag(win);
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
