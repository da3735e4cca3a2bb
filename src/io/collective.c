#include "io/collective.h"

#include "base/memory.h"
#include "base/settings.h"
#include "coll/coll.h"

#include <stdlib.h>

enum {
    FEWEST_FRAGMENTS = 4,
    /* Ranks can read side by side, but the kernel lets only one at a time write a file. So the
     * extra copy pays only for smaller fragments when reading. */
    READ_FRAGMENT_DIVISOR = 16,
};

static bool is_candidate(const struct file_transfer *transfer)
{
    const struct file *file = transfer->file;
    const struct view *view = &file->view;
    bool allowed =
        transfer->is_write ? file->hints.aggregates_writes : file->hints.aggregates_reads;
    int64_t limit = settings.io_aggregate_below / (transfer->is_write ? 1 : READ_FRAGMENT_DIVISOR);
    return allowed && file->comm->size > 1 && !file->is_atomic && !file->may_be_copy &&
           view->is_ascending && view->mean_piece_bytes < limit &&
           file_transfer_remaining(transfer) / view->mean_piece_bytes >= FEWEST_FRAGMENTS;
}

static struct file_summary summary_of(const struct file_transfer *transfer)
{
    const struct view *view = &transfer->file->view;
    int64_t bytes = transfer->memory.bytes, first = file_transfer_next_offset(transfer);
    int64_t end = view_offset_at(view, transfer->position + bytes - 1) + 1;
    return (struct file_summary){.fragments = bytes / view->mean_piece_bytes,
                                 .bytes = bytes,
                                 .first = first,
                                 .end = end,
                                 .edge_bits = view->edge_bits | (uint64_t)(first | end)};
}

void file_collective_prepare(struct file_collective *collective, struct file_transfer *transfer,
                             int refusal)
{
    struct file *file = transfer->file;
    *collective = (struct file_collective){
        .transfer = transfer,
        .turn = file->collectives_started++,
        .own.failure.refusal = refusal,
        .summaries = memory_new(file->comm->size * sizeof(struct file_summary)),
        .culprit = -1,
    };
    if (is_candidate(transfer) && aggregation_prepare(file)) {
        collective->own = summary_of(transfer);
        collective->stage = QUEUING;
    }
}

static bool aggregation_pays(const struct aggregation *aggregation, bool is_write, double bytes,
                             double fragments, double summed_spans)
{
    double span = (double)(aggregation->end - aggregation->first);
    bool is_interleaved = summed_spans > span;
    /* Every participant visits every chunk, and a read fetches the gaps too. */
    double visits = (double)aggregation_chunks(aggregation) * aggregation->participants;
    return is_interleaved && visits <= fragments && (is_write || 2 * bytes >= span);
}

/* Returns whether there were any candidates. */
static bool weigh_candidates(struct file_collective *collective)
{
    struct file *file = collective->transfer->file;
    struct aggregation plan = {.first = INT64_MAX, .chunks_before = file->chunks_aggregated};
    double bytes = 0, fragments = 0, summed_spans = 0;
    for (int rank = 0; rank < file->comm->size; rank++) {
        const struct file_summary *candidate = &collective->summaries[rank];
        if (!candidate->fragments)
            continue;
        plan.participants++;
        plan.first = min64(plan.first, candidate->first);
        plan.end = max64(plan.end, candidate->end);
        plan.edge_bits |= candidate->edge_bits;
        bytes += (double)candidate->bytes;
        fragments += (double)candidate->fragments;
        summed_spans += (double)(candidate->end - candidate->first);
    }
    if (plan.participants > 1 &&
        aggregation_pays(&plan, collective->transfer->is_write, bytes, fragments, summed_spans)) {
        plan.is_dense = bytes >= (double)(plan.end - plan.first);
        collective->aggregation = plan;
        file->chunks_aggregated += aggregation_chunks(&plan);
    }
    return plan.participants > 0;
}

static enum task_result start_exchange(struct file_collective *collective,
                                       enum file_collective_stage stage)
{
    collective->own.failure.error_number = collective->transfer->error_number;
    collective->exchange = coll_start_allgather(collective->transfer->file->comm, &collective->own,
                                                collective->summaries, sizeof collective->own);
    collective->stage = stage;
    return TASK_ADVANCED;
}

static enum task_result conclude(struct file_collective *collective, int culprit,
                                 struct file_failure failure)
{
    collective->culprit = culprit;
    collective->failure = failure;
    free(collective->summaries);
    /* Pairs with the acquires in has_turn and file_finish_collectives. */
    atomic_store_explicit(&collective->transfer->file->collectives_finished, collective->turn + 1,
                          memory_order_release);
    return TASK_FINISHED;
}

static enum task_result end_exchange(struct file_collective *collective)
{
    const struct comm *comm = collective->transfer->file->comm;
    int error = request_finish(&collective->exchange, NULL);
    if (error)
        return conclude(collective, comm->rank, (struct file_failure){.refusal = error});
    if (collective->stage == COMPARING && weigh_candidates(collective)) {
        collective->stage = MOVING_CANDIDATES;
        return TASK_ADVANCED;
    }
    for (int rank = 0; rank < comm->size; rank++) {
        struct file_failure failure = collective->summaries[rank].failure;
        if (failure.refusal || failure.error_number)
            return conclude(collective, rank, failure);
    }
    return conclude(collective, -1, (struct file_failure){0});
}

static bool has_turn(const struct file_collective *collective)
{
    return atomic_load_explicit(&collective->transfer->file->collectives_finished,
                                memory_order_acquire) == collective->turn;
}

static enum task_result move_candidate(struct file_collective *collective)
{
    if (!collective->own.fragments)
        return TASK_FINISHED;
    if (collective->aggregation.participants)
        return aggregation_advance(&collective->aggregation, collective->transfer);
    return file_transfer_advance(collective->transfer);
}

static enum task_result take_step(struct file_collective *collective)
{
    enum task_result result;
    switch (collective->stage) {
    case MOVING_ALONE:
        result = file_transfer_advance(collective->transfer);
        if (result != TASK_FINISHED)
            return result;
        collective->stage = QUEUING;
        return TASK_ADVANCED;
    case QUEUING:
        return has_turn(collective) ? start_exchange(collective, COMPARING) : TASK_IDLE;
    case MOVING_CANDIDATES:
        result = move_candidate(collective);
        return result == TASK_FINISHED ? start_exchange(collective, CONCLUDING) : result;
    default:
        return request_is_complete(collective->exchange) ? end_exchange(collective) : TASK_IDLE;
    }
}

enum task_result file_collective_advance(struct file_collective *collective)
{
    enum file_collective_stage stage;
    enum task_result result;
    bool has_advanced = false;
    do {
        stage = collective->stage;
        result = take_step(collective);
        has_advanced |= result == TASK_ADVANCED;
    } while (collective->stage != stage);
    return result == TASK_IDLE && has_advanced ? TASK_ADVANCED : result;
}
