#include "coll/run.h"

#include "base/error.h"
#include "base/settings.h"
#include "coll/select.h"
#include "coll/slots.h"
#include "coll/vote.h"

enum { CALLS_BETWEEN_SETUPS = 1000 };

void sequence_init(struct sequence *sequence)
{
    *sequence = (struct sequence){.next_ticket = FIRST_TICKET,
                                  .serving = FIRST_TICKET,
                                  .calls_until_slots = settings.coll_slots_after};
}

void sequence_destroy(struct sequence *sequence)
{
    if (sequence->slots)
        slots_leave(sequence->slots);
    free(sequence->kept_schedule.actions);
}

/* Whether some ranks can finish the call before others have begun it. */
static bool is_loose(enum collective_kind kind)
{
    return kind != COLL_BARRIER && kind != COLL_ALLGATHER && kind != COLL_ALLTOALL &&
           kind != COLL_ALLTOALLV && kind != COLL_NEIGHBOURS && kind != COLL_ALLREDUCE;
}

COLD static unsigned synchronising_stages(struct coll_run *run)
{
    if (!is_loose(run->asked->kind))
        return 0;
    int64_t number = ++run->sequence->loose_calls;
    int64_t before = settings.coll_sync_before, after = settings.coll_sync_after;
    return (before && number % before == 0 ? STAGE_BARRIER_BEFORE : 0) |
           (after && number % after == 0 ? STAGE_BARRIER_AFTER : 0);
}

/* Slots cost more to set up than a few small collectives do, and many communicators see no more. */
NOINLINE static unsigned setup_stage(struct coll_run *run)
{
    struct sequence *sequence = run->sequence;
    enum slots_benefit benefit = select_slots_benefit(run->asked);
    if (benefit == SLOTS_USELESS)
        return 0;
    bool was_refused = sequence->calls_until_slots < 0;
    if (was_refused)
        return ++sequence->calls_until_slots == 0 ? STAGE_SETUP : 0;
    if (benefit == SLOTS_PAY_AT_ONCE || sequence->calls_until_slots == 0)
        return STAGE_SETUP;
    sequence->calls_until_slots--;
    return 0;
}

static unsigned plan_stages(struct coll_run *run)
{
    unsigned stages = STAGE_CALL;
    if (unlikely(!run->sequence->slots))
        stages |= setup_stage(run);
    if (unlikely(settings.coll_sync_before | settings.coll_sync_after))
        stages |= synchronising_stages(run);
    if (run->verdict == VERDICT_OPEN && vote_comes_first(run->asked))
        stages |= STAGE_VOTE;
    return stages;
}

static bool give_up(struct coll_run *run)
{
    run_fail(run, MPI_ERR_NO_MEM, MPI_ANY_SOURCE);
    return true;
}

static unsigned current_stage(const struct coll_run *run)
{
    return run->stages & -run->stages;
}

NOINLINE static const struct collective *inserted_call(struct coll_run *run)
{
    static const struct collective barrier = {.kind = COLL_BARRIER};
    if (current_stage(run) == STAGE_VOTE)
        return vote_begin(run);
    if (current_stage(run) != STAGE_SETUP)
        return &barrier;
    run->tag |= TAG_SETUP;
    run->setup = slots_begin_setup(run->comm);
    return &run->setup->allgather;
}

ALWAYS_INLINE void begin_stage(struct coll_run *run)
{
    if (unlikely(current_stage(run) == STAGE_VOTE) && !run->sequence->slots)
        run->stages -= STAGE_VOTE;
    run->call = likely(current_stage(run) == STAGE_CALL) ? run->asked : inserted_call(run);
    run->slots = unlikely(run->verdict == VERDICT_MESSAGES) ? NULL : run->sequence->slots;
    if (collective_reduces(run->call) && unlikely(!reduction_begin(&run->reduction, run->call)))
        run->advance = give_up;
    else
        run->advance =
            unlikely(current_stage(run) == STAGE_VOTE) ? vote_cast : select_algorithm(run);
}

bool run_call_vote(struct coll_run *run)
{
    run->stages |= STAGE_VOTE;
    begin_stage(run);
    return false;
}

/* Returns false if that was the last. */
NOINLINE static bool begin_next_stage(struct coll_run *run)
{
    if (current_stage(run) == STAGE_SETUP) {
        run->tag &= ~TAG_SETUP;
        run->sequence->slots = slots_finish_setup(run->setup, !run->error);
        run->sequence->calls_until_slots = -CALLS_BETWEEN_SETUPS;
    }
    if (current_stage(run) == STAGE_VOTE)
        vote_end(run);
    run->stages -= current_stage(run);
    if (run->stages)
        begin_stage(run);
    return run->stages != 0;
}

void run_prepare_to_sleep(const struct coll_run *run)
{
    if (run->advance && run->slots)
        slots_note_sleeper(run->slots);
}

HOT bool run_advance(struct coll_run *run)
{
    if (!run->advance) {
        if (!run_has_turn(run))
            return false;
        run->stages = plan_stages(run);
        begin_stage(run);
    }
    do {
        if (!run->advance(run))
            return false;
        if (collective_reduces(run->call))
            reduction_end(&run->reduction, !run->error);
    } while (unlikely(run->stages != STAGE_CALL) && begin_next_stage(run));
    run_end_turn(run);
    return true;
}

int run_explain(const struct coll_run *run)
{
    if (run->error == MPI_ERR_NO_MEM)
        return fail(MPI_ERR_NO_MEM,
                    "there is no memory for the collective's temporary buffers; "
                    "split the data over several calls, or raise `ulimit -v` or `ulimit -d`");
    if (run->error == MPI_ERR_TOPOLOGY)
        return fail(
            MPI_ERR_TOPOLOGY,
            "rank %d is a source of this rank more often than this rank is its destination; "
            "make the two lists of neighbours agree",
            run->error_rank);
    if (run->error != MPI_ERR_TRUNCATE)
        return fail(run->error, "a transfer with rank %d failed; check both ranks' buffers",
                    run->error_rank);
    if (run->error_rank == MPI_ANY_SOURCE)
        return fail(MPI_ERR_TRUNCATE, "the ranks passed different amounts of data; "
                                      "give all the same count and datatype");
    return fail(MPI_ERR_TRUNCATE,
                "the amount of data from rank %d does not fit this rank's count and datatype; "
                "make the two describe the same amount",
                run->error_rank);
}
