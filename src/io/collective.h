/* A collective read or write, as a state machine that serves the blocking, split and nonblocking
 * forms alike.
 *
 * A rank whose fragments are large, or few, gains nothing from the others and moves its data at
 * once. The rest are *candidates*. All then exchange summaries, from which each draws the same
 * conclusion: that the candidates' data is aggregated, or that each moves its own. A second
 * exchange, needed only if there were candidates, tells everyone how that went. */
#ifndef HEARTH_IO_COLLECTIVE_H
#define HEARTH_IO_COLLECTIVE_H

#include "io/aggregate.h"

/* Why a rank failed: an error class for its arguments, or else an errno value. */
struct file_failure {
    int refusal, error_number;
};

struct file_summary {
    struct file_failure failure;
    int64_t fragments; /* 0 unless the rank is a candidate */
    int64_t bytes, first, end;
    uint64_t edge_bits;
};

enum file_collective_stage { MOVING_ALONE, QUEUING, COMPARING, MOVING_CANDIDATES, CONCLUDING };

struct file_collective {
    struct file_transfer *transfer;
    enum file_collective_stage stage;
    uint64_t turn;
    struct file_summary own, *summaries;
    struct request *exchange;
    struct aggregation aggregation; /* has no participants if the candidates are not aggregated */

    /* The outcome: the lowest rank that failed, or -1. */
    int culprit;
    struct file_failure failure;
};

/* A rank whose arguments were refused takes part with an empty transfer. May wait, briefly. */
void file_collective_prepare(struct file_collective *collective, struct file_transfer *transfer,
                             int refusal);
enum task_result file_collective_advance(struct file_collective *collective);

#endif
