/* A workload is a pattern of standard MPI calls. Senders write their data and receivers check it
 * inside the timed loop, as in a real program: data that nobody touches stays in one cache, and
 * makes any transport look quick. */
#pragma once

#include "../common/data.h"

#include <mpi.h>

struct workload {
    const char *name;
    int (*prepare)(void); /* returns the number of operations in a round */
    void (*step)(long round);
    void (*steps)(long first, long count); /* instead of step */
    void (*finish)(void);                  /* optional; `out` and `in` are freed for it */
    bool is_timed_once; /* the first round is the sample, so it needs a job of its own */
};

/* Each list ends with an empty entry. */
extern const struct workload message_workloads[], collective_workloads[], window_workloads[],
    overlap_workloads[], thread_workloads[], stencil_workloads[], dynamic_workloads[],
    datatype_workloads[], fresh_workloads[], relative_workloads[];

/* The case that is running. `left` and `right` are the neighbours in a ring of all ranks. */
extern int rank, ranks, left, right, bytes, threads;
extern char *out, *in;

_Noreturn void give_up(const char *complaint);
void *allocate(size_t length);

/* Makes `out` and `in`, each with room for that many messages. */
void make_buffers(int messages);

/* A `prepare` for one message each way, and one operation per round. */
int prepare_single(void);

/* The edge of the largest square of 8-byte words that fits in a message. */
int square_edge(void);

/* Terms of a sum over all ranks in `out`, and the check of that sum in `in`. */
void write_terms(long round);
void check_sums(long round);

/* The mean MiB that a rank uses after talking to its neighbours and joining in collectives. */
double memory_per_rank(void);

static inline void require(bool condition, const char *complaint)
{
    if (!condition)
        give_up(complaint);
}

/* A count from half of `most` to `most`, which changes with `turn`. */
static inline int varied(int most, long turn)
{
    return most - (int)(most * (turn % 5) / 8);
}

static inline char *message_at(char *buffer, int index)
{
    return buffer + (size_t)index * bytes;
}

static inline void write_message(char *data, long round, int sender)
{
    data_write(data, bytes, stamp_of(round, sender));
}

static inline void check_message(const char *data, long round, int sender)
{
    require(data_is(data, bytes, stamp_of(round, sender)), "wrong data arrived");
}
