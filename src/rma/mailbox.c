#include "rma/mailbox.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "base/thread.h"
#include "rma/latch.h"
#include "shm/futex.h"
#include "shm/heap.h"

enum {
    LINE_PAIR = 2 * CACHE_LINE, /* processors fetch lines in pairs */
    SPINS_PER_CLOCK_READING = 32,
    MISSES_PER_WAKE = 8,
};

#define HELPER_NAP (INT64_C(3600) * SECOND)

/* A small command shares a line with its number, and its result with the answer. The claim stays
 * in the target's cache. So a round trip moves two lines, as a bare message and its reply would. */
struct mailbox {
    /* Written by the origin that holds the latch. */
    _Alignas(LINE_PAIR) struct latch latch;
    uint64_t last_number;
    uint32_t misses;

    _Alignas(LINE_PAIR) _Atomic uint64_t claimed;
    _Atomic uint32_t rings;

    /* Written by the origin that holds the latch. */
    _Alignas(LINE_PAIR) _Atomic uint64_t posted;
    uint64_t commands_bytes;
    char commands[COMMANDS_BYTES];

    /* Written by the target. `missed` is the last number that it came too late to claim, which
     * tells origins that it is polling again. */
    _Alignas(LINE_PAIR) _Atomic uint64_t answered;
    _Atomic uint64_t missed;
    char results[COMMANDS_BYTES];
};

/* A reopened library finds the same mailbox, so it is never freed. */
static struct mailbox *_Atomic own;
static shared_address own_address;
static _Atomic uint64_t last_seen;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static atomic_int users; /* changed under the mutex */

static pthread_t helper;
static atomic_bool helper_is_wanted;

static bool claim(struct mailbox *mailbox, uint64_t number)
{
    uint64_t previous = number - 1;
    return atomic_compare_exchange_strong_explicit(&mailbox->claimed, &previous, number,
                                                   memory_order_relaxed, memory_order_relaxed);
}

/* A slow thread must not put back an older number. */
static void note_missed(struct mailbox *mailbox, uint64_t number)
{
    uint64_t noted = atomic_load_explicit(&mailbox->missed, memory_order_relaxed);
    while (noted < number &&
           !atomic_compare_exchange_weak_explicit(&mailbox->missed, &noted, number,
                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
}

static void serve(struct mailbox *mailbox, uint64_t number)
{
    if (!claim(mailbox, number)) {
        note_missed(mailbox, number);
        return;
    }
    const char *start = mailbox->commands;
    commands_run_here(
        (struct commands){(const void *)start, (const void *)(start + mailbox->commands_bytes)},
        mailbox->results);
    /* Pairs with the acquire in is_answered. */
    atomic_store_explicit(&mailbox->answered, number, memory_order_release);
}

static uint64_t posted_number(struct mailbox *mailbox)
{
    /* Pairs with the release in post. */
    return atomic_load_explicit(&mailbox->posted, memory_order_acquire);
}

/* Any thread may call this. Returns true if there was news. */
static bool poll_own(void)
{
    struct mailbox *mailbox = atomic_load_explicit(&own, memory_order_acquire);
    if (!mailbox)
        return false;
    uint64_t number = posted_number(mailbox);
    if (number == atomic_load_explicit(&last_seen, memory_order_relaxed))
        return false;
    atomic_store_explicit(&last_seen, number, memory_order_relaxed);
    serve(mailbox, number);
    return true;
}

static int make_own(void)
{
    if (own_address)
        return MPI_SUCCESS;
    own_address = heap_allocate(own_job, sizeof(struct mailbox), own_peer->record->place.node);
    if (!own_address)
        return MPI_ERR_NO_MEM;
    /* Only the headers, so that the other pages stay untouched. */
    struct mailbox *mailbox = job_at(own_job, own_address);
    memset(mailbox, 0, offsetof(struct mailbox, commands));
    atomic_init(&mailbox->answered, 0);
    atomic_init(&mailbox->missed, 0);
    atomic_store_explicit(&own, mailbox, memory_order_release);
    return MPI_SUCCESS;
}

static void count_users(int change)
{
    int count = atomic_fetch_add_explicit(&users, change, memory_order_relaxed) + change;
    progress_set_watcher(count > 0 ? poll_own : NULL);
}

int mailbox_open_own(shared_address *address)
{
    pthread_mutex_lock(&mutex);
    int error = make_own();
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

static void ring(struct mailbox *mailbox)
{
    /* Pairs with the acquire in run_helper. */
    atomic_fetch_add_explicit(&mailbox->rings, 1, memory_order_release);
    futex_wake_all(&mailbox->rings);
}

/* It touches nothing of the library but the mailbox, so the rest need not lock for its sake. */
static void *run_helper(void *argument)
{
    struct mailbox *mailbox = argument;
    for (;;) {
        uint32_t rings = atomic_load_explicit(&mailbox->rings, memory_order_acquire);
        if (!atomic_load_explicit(&helper_is_wanted, memory_order_relaxed))
            return NULL;
        serve(mailbox, posted_number(mailbox));
        futex_wait(&mailbox->rings, rings, HELPER_NAP);
    }
}

/* It stays if the program left a window unfreed, since others may still be using that. */
static void stop_helper(void)
{
    if (atomic_load_explicit(&users, memory_order_relaxed) > 0)
        return;
    atomic_store_explicit(&helper_is_wanted, false, memory_order_relaxed);
    ring(job_at(own_job, own_address));
    pthread_join(helper, NULL);
}

int mailbox_start_helper(void)
{
    int error = MPI_SUCCESS;
    pthread_mutex_lock(&mutex);
    if (!atomic_exchange_explicit(&helper_is_wanted, true, memory_order_relaxed))
        error = thread_start(&helper, "hearth-window", run_helper, job_at(own_job, own_address));
    if (error)
        atomic_store_explicit(&helper_is_wanted, false, memory_order_relaxed);
    else
        cleanup_add(stop_helper);
    pthread_mutex_unlock(&mutex);
    return error;
}

static void post(struct mailbox *mailbox, struct commands commands)
{
    size_t bytes = (const char *)commands.end - (const char *)commands.first;
    uint64_t number = ++mailbox->last_number;
    if (bytes <= COPY_SMALL_BYTES)
        copy_small(mailbox->commands, commands.first, bytes);
    else
        copy_bytes(mailbox->commands, commands.first, bytes);
    mailbox->commands_bytes = bytes;
    atomic_store_explicit(&mailbox->posted, number, memory_order_release);
}

static bool is_answered(struct mailbox *mailbox)
{
    return atomic_load_explicit(&mailbox->answered, memory_order_acquire) == mailbox->last_number;
}

/* When ranks share cores, the target is most likely not running. */
static int64_t patience(void)
{
    return wait_is_crowded ? 0 : settings.window_patience_microseconds * MICROSECOND;
}

/* Serves its own mailbox meanwhile, since the target may be waiting for just that. */
static bool spin_for_answer(struct mailbox *mailbox)
{
    for (int64_t deadline = 0;;) {
        for (int spin = 0; spin < SPINS_PER_CLOCK_READING; spin++) {
            if (is_answered(mailbox))
                return true;
            poll_own();
            cpu_relax();
        }
        int64_t now = clock_now();
        if (!deadline)
            deadline = now + patience();
        if (now >= deadline)
            return false;
    }
}

static void collect(struct mailbox *mailbox, struct commands commands)
{
    struct wait wait = brief_wait();
    while (!is_answered(mailbox))
        progress_wait(&wait);
    commands_take_results(commands, mailbox->results);
}

/* False from a take-back until the target next polls: a busy target costs one wait, not many. */
static bool seems_attentive(struct mailbox *mailbox)
{
    return is_answered(mailbox) ||
           atomic_load_explicit(&mailbox->missed, memory_order_relaxed) == mailbox->last_number;
}

bool mailbox_offer(struct mailbox *mailbox, struct peer *target, struct commands commands)
{
    if (!patience() || !latch_try(&mailbox->latch))
        return false;
    bool is_taken = false;
    if (seems_attentive(mailbox)) {
        post(mailbox, commands);
        is_taken = spin_for_answer(mailbox) || !claim(mailbox, mailbox->last_number);
    } else if (++mailbox->misses % MISSES_PER_WAKE == 0) {
        peer_wake(target); /* it may be asleep inside MPI, and this much traffic is worth a wake */
    }
    if (is_taken)
        collect(mailbox, commands);
    latch_release(&mailbox->latch);
    return is_taken;
}

void mailbox_insist(struct mailbox *mailbox, struct commands commands)
{
    latch_take(&mailbox->latch);
    post(mailbox, commands);
    if (!patience() || !spin_for_answer(mailbox))
        ring(mailbox);
    collect(mailbox, commands);
    latch_release(&mailbox->latch);
}
