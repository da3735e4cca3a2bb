/* How a case is timed, with MPI or without. */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* A case on the command line: WORKLOAD:BYTES:THREADS. */
struct request {
    const char *text;
    char workload[32];
    size_t bytes;
    int threads;
};

/* Lines that the first two processes share, to find out how far apart their cores are. */
struct bounce_lines {
    _Alignas(128) atomic_long ball;
};

struct sampler {
    int process;
    double sample_seconds;
    struct bounce_lines *lines; /* null unless each process has its own core */
    /* Runs that many rounds everywhere. Returns the same time to every process. */
    double (*time_rounds)(long rounds);
};

double seconds_now(void);
bool request_parse(const char *text, struct request *request);

/* Process 0 prints one line: "sample CASE VALUE BOUNCE_BEFORE BOUNCE_AFTER". */
void sample_print(const struct request *request, double value, double before, double after);

/* Warms up, then prints samples in microseconds per operation. Every process calls it. */
void sample_case(const struct sampler *sampler, const struct request *request,
                 int operations_per_round);

/* The same for a single round, with no warm-up. */
void sample_once(const struct sampler *sampler, const struct request *request,
                 int operations_per_round);

/* Spins, but lets the other side run if it turns out to share this core. */
static inline void await_count(atomic_long *counter, long wanted)
{
    for (unsigned spins = 1; atomic_load_explicit(counter, memory_order_acquire) < wanted; spins++)
        if (spins % 65536 == 0)
            sched_yield();
}
