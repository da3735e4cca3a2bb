#include "rma/mailbox.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/futex.h"
#include "base/thread.h"
#include "base/tsan.h"
#include "base/valgrind.h"
#include "rma/gate.h"
#include "shm/heap.h"
#include "wait/spin.h"

#define HELPER_NAP (INT64_C(3600) * SECOND)

enum { MOST_BURST = 16 };

/* A reopened library finds the same mailbox, so it is never freed. */
static struct mailbox *own;
static shared_address own_address;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static atomic_int users; /* changed under the mutex */

static pthread_t helper;
static atomic_bool helper_is_wanted;

static void run_bulk_request(struct mailbox *mailbox, size_t offset, size_t bytes)
{
    const char *start = mailbox->bulk_commands + offset;
    /* Or the operand's lines would set out only once its command had arrived. */
    for (size_t ahead = 0; ahead < bytes && ahead < BULK_PREFETCHED_BYTES; ahead += CACHE_LINE)
        prefetch(start + ahead);
    commands_run_here(commands_at(start, bytes), mailbox->bulk_results + offset);
}

/* Returns the bytes that it has put in `results`. The origin is polling the slot's first line, so
 * that is read once. */
ALWAYS_INLINE size_t run_request(struct mailbox *mailbox, const struct mailbox_slot *slot,
                                 char *results)
{
    size_t bytes = slot->commands_bytes;
    if (unlikely(slot->is_bulk)) {
        run_bulk_request(mailbox, slot->bulk_offset, bytes);
        return 0;
    }
    if (bytes > SLOT_FIRST_BYTES)
        return commands_run_here(commands_at(slot->data, bytes), results);
    _Static_assert(SLOT_FIRST_BYTES < 2 * sizeof(struct rma_command), "there is only one");
    _Alignas(struct rma_command) char command[SLOT_FIRST_BYTES];
    memcpy(command, slot->data, sizeof command);
    return command_run_here((const void *)command, results);
}

static shared_address gate_wanted_by(const struct mailbox_slot *slot)
{
    return slot->holds_gate ? slot->member + offsetof(struct win_member, gate) : 0;
}

/* A gate is kept from one request to the next, but not past an answer after which its window could
 * be freed. */
ALWAYS_INLINE void serve_burst(struct mailbox *mailbox, uint64_t ticket, uint64_t end)
{
    char results[SLOT_BYTES];
    for (struct gate *held = NULL; ticket < end; ticket++) {
        struct mailbox_slot *slot = mailbox_slot(mailbox, ticket);
        shared_address gate = gate_wanted_by(slot), member = slot->member;
        int completing = slot->completing;
        if (gate && !held && unlikely(!(held = gate_try_hold(job_at(own_job, gate))))) {
            slot_reply(slot, ticket, SLOT_REFUSED);
            continue;
        }
        size_t bytes = run_request(mailbox, slot, results);
        if (held &&
            (ticket + 1 == end || gate_wanted_by(mailbox_slot(mailbox, ticket + 1)) != gate)) {
            gate_release(held);
            held = NULL;
        }
        if (completing)
            notice_flip(job_at(own_job, member), NOTICE_COMPLETED, completing - 1);
        if (bytes)
            copy_any(slot->data, results, bytes);
        slot_reply(slot, ticket, SLOT_ANSWERED);
        memcheck_mark_initialised(slot->data, bytes); /* for the next commands */
    }
}

/* One compare-and-swap owns several requests, since it waits for the earlier answers' lines. */
static NOINLINE void serve_from(struct mailbox *mailbox, uint64_t first)
{
    unsigned count = mailbox_take_ownership(mailbox, first, MOST_BURST);
    /* The origins order these accesses, by way of their own processes. */
    tsan_skip_begin();
    serve_burst(mailbox, first, first + count);
    tsan_skip_end();
}

/* Any thread may call this. Returns true if there was a request. */
static inline bool serve(struct mailbox *mailbox)
{
    uint64_t first = atomic_load_explicit(&mailbox->next_to_own, memory_order_relaxed);
    if (!mailbox_is_posted(mailbox, first))
        return false;
    serve_from(mailbox, first);
    return true;
}

static bool poll_own(void)
{
    struct mailbox *mailbox = own; /* spin_set_duty has published it */
    if (unlikely(atomic_load_explicit(&mailbox->is_absent, memory_order_relaxed))) {
        atomic_store_explicit(&mailbox->is_absent, false, memory_order_relaxed);
        serve(mailbox);
        return true;
    }
    return serve(mailbox);
}

static int make_own(int window_size)
{
    if (own)
        return MPI_SUCCESS;
    int64_t origins = max64(window_size, own_job->header->size) - 1;
    size_t slots = (size_t)1 << ceil_log2(min64(origins, MAILBOX_MOST_SLOTS));
    own_address = heap_allocate_zeroed(own_job, HEAP_RECORDS,
                                       sizeof(struct mailbox) + slots * sizeof(struct mailbox_slot),
                                       own_peer->record->place.node);
    if (!own_address)
        return MPI_ERR_NO_MEM;
    own = job_at(own_job, own_address);
    own->slot_mask = slots - 1;
    return MPI_SUCCESS;
}

static void count_users(int change)
{
    int count = atomic_fetch_add_explicit(&users, change, memory_order_relaxed) + change;
    spin_set_duty(count > 0 ? poll_own : NULL);
}

int mailbox_open_own(int window_size, shared_address *address)
{
    pthread_mutex_lock(&mutex);
    int error = make_own(window_size);
    if (!error)
        count_users(1);
    *address = own_address;
    pthread_mutex_unlock(&mutex);
    return error;
}

void mailbox_close_own(void)
{
    pthread_mutex_lock(&mutex);
    count_users(-1);
    pthread_mutex_unlock(&mutex);
}

void mailbox_ring(struct mailbox *mailbox)
{
    /* Pairs with the acquire in run_helper. */
    atomic_fetch_add_explicit(&mailbox->rings, 1, memory_order_release);
    futex_wake_all(&mailbox->rings);
}

/* It touches nothing of the library but the mailbox and gates, so the rest need not lock for its
 * sake. */
static void *run_helper(void *argument)
{
    struct mailbox *mailbox = argument;
    for (;;) {
        uint32_t rings = atomic_load_explicit(&mailbox->rings, memory_order_acquire);
        if (!atomic_load_explicit(&helper_is_wanted, memory_order_relaxed))
            return NULL;
        while (serve(mailbox))
            continue;
        futex_wait(&mailbox->rings, rings, HELPER_NAP);
    }
}

/* It stays if the program left a window unfreed, since others may still be using that. */
static void stop_helper(void)
{
    if (atomic_load_explicit(&users, memory_order_relaxed) > 0)
        return;
    atomic_store_explicit(&helper_is_wanted, false, memory_order_relaxed);
    mailbox_ring(own);
    pthread_join(helper, NULL);
}

void mailbox_start_helper(void)
{
    int error = MPI_SUCCESS;
    pthread_mutex_lock(&mutex);
    if (!atomic_exchange_explicit(&helper_is_wanted, true, memory_order_relaxed))
        error = thread_start(&helper, "hearth-window", run_helper, own);
    if (error)
        atomic_store_explicit(&helper_is_wanted, false, memory_order_relaxed);
    else
        cleanup_add(stop_helper);
    pthread_mutex_unlock(&mutex);
}
