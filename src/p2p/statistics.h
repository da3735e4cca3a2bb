/* What the message engine can say about this process's traffic, for the tool interface. */
#ifndef HEARTH_P2P_STATISTICS_H
#define HEARTH_P2P_STATISTICS_H

#include <stdint.h>

enum p2p_statistic {
    STATISTIC_POSTED_DEPTH,     /* receives that wait for a message */
    STATISTIC_UNEXPECTED_DEPTH, /* messages that wait for a receive */
    /* Bytes that this process has moved, by protocol. */
    STATISTIC_EAGER_BYTES,
    STATISTIC_DIRECT_BYTES,
    STATISTIC_CMA_BYTES,
    STATISTIC_PIPELINE_BYTES,
    STATISTIC_SLEEPS,
    /* Of the bytes that it has put in cells. */
    STATISTIC_RETURNED_BYTES,
    STATISTIC_NONTEMPORAL_BYTES,
    STATISTIC_DOORBELLS, /* that it has answered */
    STATISTIC_POLLED_RINGS,
    STATISTICS,
};

/* Takes no lock, and may be called at any time. */
uint64_t p2p_statistic(enum p2p_statistic which);

#endif
