#include "rma/mailbox.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/futex.h"
#include "base/thread.h"
#include "base/tsan.h"
#include "base/valgrind.h"
#include "shm/heap.h"
#include "wait/spin.h"

#define HELPER_NAP (INT64_C(3600) * SECOND)

/* A reopened library finds the same mailbox, so it is never freed. */
static struct mailbox *_Atomic own;
static shared_address own_address;
static _Atomic uint64_t last_seen;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static atomic_int users; /* changed under the mutex */

static pthread_t helper;
static atomic_bool helper_is_wanted;

/* A slow thread must not put back an older number. */
static void note_missed(struct mailbox *mailbox, uint64_t number)
{
    uint64_t noted = atomic_load_explicit(&mailbox->missed, memory_order_relaxed);
    while (noted < number &&
           !atomic_compare_exchange_weak_explicit(&mailbox->missed, &noted, number,
                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
}

/* The origin is reading the line all the while, so it is read once and written once. */
static void answer_briefly(struct mailbox *mailbox, uint64_t number)
{
    _Alignas(struct rma_command) char command[BRIEF_BYTES], result[BRIEF_BYTES];
    memcpy(command, mailbox->commands, BRIEF_BYTES);
    command_run_here((const void *)command, result);
    if (((const struct rma_command *)command)->result)
        memcpy(mailbox->commands, result, BRIEF_BYTES);
    /* Pairs with the acquire in is_answered. */
    atomic_store_explicit(&mailbox->answered_briefly, number, memory_order_release);
    memcheck_mark_initialised(mailbox->commands, BRIEF_BYTES); /* for the next command */
}

static void answer(struct mailbox *mailbox, uint64_t number)
{
    const char *start = mailbox->commands + mailbox->offset;
    commands_run_here(
        (struct rma_commands){(const void *)start, (const void *)(start + mailbox->commands_bytes)},
        mailbox->results + mailbox->offset);
    /* Pairs with the acquire in is_answered. */
    atomic_store_explicit(&mailbox->answered, number, memory_order_release);
}

static void serve(struct mailbox *mailbox, uint64_t number)
{
    if (!mailbox_take_ownership(mailbox, number)) {
        note_missed(mailbox, number);
        return;
    }
    /* The origin orders these accesses, by way of its own process. */
    tsan_skip_begin();
    if (mailbox->is_brief)
        answer_briefly(mailbox, number);
    else
        answer(mailbox, number);
    tsan_skip_end();
}

static uint64_t posted_number(struct mailbox *mailbox)
{
    /* Pairs with the release in post. */
    return atomic_load_explicit(&mailbox->posted, memory_order_acquire);
}

bool mailbox_poll_own(void)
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
    own_address =
        heap_allocate(own_job, HEAP_RECORDS, sizeof(struct mailbox), own_peer->record->place.node);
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
    spin_set_duty(count > 0 ? mailbox_poll_own : NULL);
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

void mailbox_ring(struct mailbox *mailbox)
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
    mailbox_ring(job_at(own_job, own_address));
    pthread_join(helper, NULL);
}

void mailbox_start_helper(void)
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
}
