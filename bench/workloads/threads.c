/* Pairs of threads swap bursts of messages. A thread's partner is the same thread of the next rank;
 * in a job of one rank it is the next thread, so that two cores suffice to contend for a lock. */
#include "workload.h"

#include <pthread.h>
#include <stdlib.h>

enum { BURST = 16, MOST_THREADS = 256 };

static struct worker {
    pthread_t thread;
    int tag, partner_rank, partner_tag;
    MPI_Comm comm;
} workers[MOST_THREADS];

static MPI_Comm comms[MOST_THREADS];
static int comm_count;
static long first_round, round_count;

static int prepare(bool share_one)
{
    bool alone = ranks == 1;
    require(threads >= 1 && threads <= MOST_THREADS && (alone ? threads : ranks) % 2 == 0,
            "use 1 to 256 threads on an even number of ranks, or an even number on one rank");
    int pairs = alone ? threads / 2 : threads;
    comm_count = share_one ? 1 : pairs;
    for (int i = 0; i < comm_count; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < threads; i++)
        workers[i] = (struct worker){.tag = i,
                                     .partner_rank = alone ? rank : rank ^ 1,
                                     .partner_tag = alone ? i ^ 1 : i,
                                     .comm = comms[(alone ? i / 2 : i) % comm_count]};
    return threads * BURST;
}

static int prepare_one_comm(void)
{
    return prepare(true);
}

static int prepare_own_comms(void)
{
    return prepare(false);
}

static void swap_burst(const struct worker *worker, char *sent, char *received, long round)
{
    MPI_Request requests[2 * BURST];
    for (int i = 0; i < BURST; i++)
        MPI_Irecv(message_at(received, i), bytes, MPI_BYTE, worker->partner_rank, worker->tag,
                  worker->comm, &requests[i]);
    for (int i = 0; i < BURST; i++) {
        write_message(message_at(sent, i), round, worker->partner_tag * BURST + i);
        MPI_Isend(message_at(sent, i), bytes, MPI_BYTE, worker->partner_rank, worker->partner_tag,
                  worker->comm, &requests[BURST + i]);
    }
    MPI_Waitall(2 * BURST, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < BURST; i++)
        check_message(message_at(received, i), round, worker->tag * BURST + i);
}

static void *work(void *worker)
{
    char *sent = allocate((size_t)BURST * bytes), *received = allocate((size_t)BURST * bytes);
    for (long i = 0; i < round_count; i++)
        swap_burst(worker, sent, received, first_round + i);
    free(sent);
    free(received);
    return NULL;
}

static void run_workers(long first, long count)
{
    first_round = first;
    round_count = count;
    for (int i = 0; i < threads; i++)
        require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0,
                "cannot start a thread");
    for (int i = 0; i < threads; i++)
        pthread_join(workers[i].thread, NULL);
}

static void free_comms(void)
{
    for (int i = 0; i < comm_count; i++)
        MPI_Comm_free(&comms[i]);
}

const struct workload thread_workloads[] = {
    {"one_comm", prepare_one_comm, .steps = run_workers, .finish = free_comms},
    {"own_comms", prepare_own_comms, .steps = run_workers, .finish = free_comms},
    {0},
};
