#include "runtime/profile_delay.h"

#include "base/clock.h"

#include <mpi.h>

/* Some fifty times what it costs to look at a rank. */
enum { WAITING_PER_LOOK = 4 * MICROSECOND };

void delay_show_arrival(uint64_t key, int64_t now)
{
    struct arrival *arrival = &profile_own()->arrivals[key % PROFILE_ARRIVALS];
    tally_set(&arrival->at, now);
    atomic_store_explicit(&arrival->key, key, memory_order_release);
}

void delay_show_address(int rank, int64_t now)
{
    struct rank_profile *profile = profile_own();
    tally_set(rank == MPI_ANY_SOURCE ? &profile->any_source_at : &profile->pairs[rank].addressed_at,
              now);
}

void delay_take_sample(struct visit *visit)
{
    tally *unexplained = &visit->row->unexplained;
    int64_t sum = tally_read(unexplained) + visit->waited;
    if (sum < WAITING_PER_LOOK * (int64_t)own_job->header->size)
        tally_add(unexplained, visit->waited);
    else
        visit->sample =
            visit->waited + atomic_exchange_explicit(unexplained, 0, memory_order_relaxed);
}

/* NULL for this rank, and for one that shows nothing. */
static const struct rank_profile *partner(int rank)
{
    return rank < 0 || rank == peer_rank_in_job(own_peer) ? NULL : profile_of_rank(own_job, rank);
}

/* On this process's clock. */
static int64_t time_shown(const struct rank_profile *other, const tally *time)
{
    return tally_read(time) - other->clock_offset + profile_own()->clock_offset;
}

static int64_t addressed_at(const struct rank_profile *other)
{
    return time_shown(other, &other->pairs[peer_rank_in_job(own_peer)].addressed_at);
}

static void suspect(struct visit *visit, int rank, int64_t came_at)
{
    if (came_at > max64(visit->began, visit->late_at)) {
        visit->late_rank = rank;
        visit->late_at = came_at;
    }
}

void delay_suspect_sender(struct visit *visit, int rank)
{
    const struct rank_profile *other = partner(rank);
    if (other)
        suspect(visit, rank, addressed_at(other));
}

void delay_suspect_receiver(struct visit *visit, int rank)
{
    const struct rank_profile *other = partner(rank);
    if (other)
        suspect(visit, rank, max64(addressed_at(other), time_shown(other, &other->any_source_at)));
}

/* Returns whether any of them had come by the visit's end. */
static bool suspect_members(struct visit *visit, const struct profile_scope *scope, uint64_t key,
                            bool only_senders)
{
    bool has_found = false;
    for (int i = 0; i < scope->peer_count; i++) {
        const struct rank_profile *other = partner(scope->peers[i]);
        const struct arrival *arrival = other ? &other->arrivals[key % PROFILE_ARRIVALS] : NULL;
        /* Pairs with the release in delay_show_arrival. */
        if (!arrival || atomic_load_explicit(&arrival->key, memory_order_acquire) != key)
            continue;
        int64_t came_at = time_shown(other, &arrival->at);
        if (came_at > visit->ended || (only_senders && addressed_at(other) < came_at))
            continue;
        has_found = true;
        suspect(visit, scope->peers[i], came_at);
    }
    return has_found;
}

void delay_suspect_members(struct visit *visit, const struct profile_scope *scope, uint64_t key,
                           bool only_senders)
{
    if (!only_senders || !suspect_members(visit, scope, key, true))
        suspect_members(visit, scope, key, false);
}

static void *make_delay(const void *model)
{
    const struct visit *visit = model;
    struct profile_delay *delay = store_allocate(sizeof *delay, true);
    if (delay) {
        delay->row = visit->row->record.self;
        delay->late_rank = visit->late_rank;
        store_publish(PROFILE_DELAYS, &delay->record);
    }
    return delay;
}

void delay_charge(const struct visit *visit)
{
    struct profile_delay *delay =
        visit->late_at ? store_require(visit->row, visit->late_rank, make_delay, visit) : NULL;
    if (!delay)
        return;
    double share =
        (double)min64(visit->late_at - visit->began, visit->waited) / (double)visit->waited;
    tally_add(&delay->time, (int64_t)(share * (double)visit->sample));
}
