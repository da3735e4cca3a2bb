/* What the message engine can say about this process's traffic, for the tool interface. */
#ifndef HEARTH_P2P_STATISTICS_H
#define HEARTH_P2P_STATISTICS_H

#include <stdint.h>

enum p2p_statistic {
    STATISTIC_POSTED_DEPTH,     /* receives that wait for a message */
    STATISTIC_UNEXPECTED_DEPTH, /* messages that wait for a receive */
    /* Bytes that this process has moved, by the way that they took. */
    STATISTIC_EAGER_BYTES,
    STATISTIC_DIRECT_BYTES,
    STATISTIC_SYSCALL_BYTES,
    STATISTIC_PIPELINE_BYTES,
    STATISTIC_SLEEPS,
    STATISTICS,
};

/* Takes no lock, and may be called at any time. */
uint64_t p2p_statistic(enum p2p_statistic which);

#endif
