/* The rows of `make bench-simulated`. Before each call every rank writes what it sends, and after
 * it checks what it got. Neither is timed, but both leave the caches as a program would. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#define WORLD MPI_COMM_WORLD

/* How many blocks of `bytes` a buffer has. */
enum blocks { ONE, PER_RANK, PER_FACE, PER_NEIGHBOUR, PER_RANK_AT_ROOT };
enum { MOST_RANKS = 256, FACES = 6, NEIGHBOURS = 26 };

struct workload {
    const char *name;
    void (*call)(void);
    void (*check)(void); /* optional, like the next two */
    void (*prepare)(void), (*finish)(void);
    enum blocks sends, receives;
    bool is_repeated;  /* at a small size, several calls follow each common start */
    bool is_slow;      /* at any size */
    bool is_cold;      /* has no warming up */
    int least_warm_up; /* in calls, where the usual few do not reach a steady state */
};

/* Each list ends with an empty entry. */
extern const struct workload collective_workloads[], message_workloads[], window_workloads[];

extern int rank, ranks, bytes, doubles;
extern int counts[MOST_RANKS], displacements[MOST_RANKS]; /* in bytes, for one block a rank */
extern char *out, *in;
extern double excluded_seconds; /* of each call, which the workload itself adds */

/* A collective's workload NAME is also there as iNAME and NAME_init. */
extern enum form { BLOCKING, NONBLOCKING, PERSISTENT } form;
extern MPI_Request collective_request;

void open_collectives(MPI_Comm comm); /* for a new communicator, before it is timed */
void complete_collective(void);

#define CALL_IN_FORM(blocking, nonblocking, ...)                                                   \
    do {                                                                                           \
        if (form == BLOCKING)                                                                      \
            blocking(__VA_ARGS__);                                                                 \
        else if (form == NONBLOCKING)                                                              \
            nonblocking(__VA_ARGS__, &collective_request);                                         \
        else if (collective_request == MPI_REQUEST_NULL)                                           \
            blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &collective_request);                      \
        if (form != BLOCKING)                                                                      \
            complete_collective();                                                                 \
    } while (0)

/* What the first and last doubles of a rank's block hold in this round. */
double stamp_of(int sender, int block);
void expect_stamp(const char *block, double stamp);
void expect_block(int own_block, int sender, int sent_block);
/* The sum of that block of the first `senders` ranks. */
void expect_sum(const char *sum, int senders, int sent_block);
void require(bool condition, const char *complaint);

static inline char *block_at(char *buffer, int block)
{
    return buffer + (size_t)block * bytes;
}
