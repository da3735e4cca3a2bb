#include "launch/run/deadlock.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/process_threads.h"
#include "base/settings.h"
#include "launch/helper.h"
#include "launch/run/findings.h"
#include "observe/status.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS_OF_PROOF = 2 }; /* the first may have begun before the baseline */

struct sample {
    const struct wait_status *status;
    uint64_t progress;
};

static struct {
    struct sample *samples;
    int *first_sample; /* of each rank, and then their total */
    uint64_t job_id;
    int live_ranks, verdicts; /* a verdict of --check can end a wait */
    uint64_t proven_threads;  /* the hash of those in the previous proof, or 0 */
} baseline;

static uint64_t progress_of(const struct wait_status *status)
{
    return atomic_load_explicit(&status->progress, memory_order_acquire);
}

/* A wrapper that has ended may have left its program running, or about to start. */
static bool is_gone(const struct launch_run *run, int rank)
{
    pid_t program = atomic_load_explicit(&run_record(run, rank)->pid, memory_order_relaxed);
    if (!run->ranks[rank].has_ended || !program)
        return false;
    return program == atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed) ||
           atomic_load_explicit(&run_record(run, rank)->state, memory_order_relaxed) >=
               RANK_FINALIZED ||
           (kill(program, 0) != 0 && errno == ESRCH);
}

static int count_live_ranks(const struct launch_run *run)
{
    int live = 0;
    for (int rank = 0; rank < run->size; rank++)
        live += !is_gone(run, rank);
    return live;
}

static void take_baseline(const struct launch_run *run, uint64_t proven_threads)
{
    int count = 0, room = 0;
    baseline.first_sample = memory_resize(baseline.first_sample, run->size + 1, sizeof(int));
    for (int rank = 0; rank < run->size; rank++) {
        baseline.first_sample[rank] = count;
        for (struct wait_status *at = status_first(run->job, rank); at;
             at = status_next(run->job, at)) {
            if (count == room)
                baseline.samples =
                    memory_resize(baseline.samples, room += run->size, sizeof(struct sample));
            baseline.samples[count++] = (struct sample){at, progress_of(at)};
        }
    }
    baseline.first_sample[run->size] = count;
    baseline.job_id = run->job->header->id;
    baseline.live_ranks = count_live_ranks(run);
    baseline.verdicts = findings_count_verdicts();
    baseline.proven_threads = proven_threads;
}

static bool is_in_same_episode(const struct sample *sample)
{
    return (progress_of(sample->status) ^ sample->progress) >> STATUS_EPISODE_SHIFT == 0;
}

static bool is_stuck(const struct sample *sample)
{
    /* In this order, as an episode that has ended never comes back. */
    return progress_of(sample->status) - sample->progress >= ROUNDS_OF_PROOF &&
           is_in_same_episode(sample);
}

static bool baseline_holds(const struct launch_run *run)
{
    if (baseline.job_id != run->job->header->id || baseline.live_ranks != count_live_ranks(run) ||
        baseline.verdicts != findings_count_verdicts())
        return false;
    for (int rank = 0; rank < run->size; rank++) {
        int first = baseline.first_sample[rank], end = baseline.first_sample[rank + 1];
        if (status_first(run->job, rank) != (first < end ? baseline.samples[first].status : NULL))
            return false;
        for (int i = first; i < end; i++)
            if (!is_in_same_episode(&baseline.samples[i]))
                return false;
    }
    return true;
}

/* With 0 for `thread_id`, any of the rank's threads. */
static const struct wait_status *find_stuck_thread(int rank, int thread_id)
{
    for (int i = baseline.first_sample[rank]; i < baseline.first_sample[rank + 1]; i++) {
        const struct sample *sample = &baseline.samples[i];
        if (is_stuck(sample) &&
            (!thread_id ||
             thread_id == atomic_load_explicit(&sample->status->thread_id, memory_order_relaxed)))
            return sample->status;
    }
    return NULL;
}

/* Adds the rank's threads to `hash`. False if one of them may yet do something. */
static bool account_for_threads(const struct launch_run *run, int rank, uint64_t *hash)
{
    const struct wait_status *stuck = find_stuck_thread(rank, 0);
    int pid = stuck ? status_find_process(run_record(run, rank), stuck) : -1, count;
    struct thread_view *threads = pid > 0 ? process_list_threads(pid, &count) : NULL;
    if (!threads)
        return false;
    bool expects_threads = atomic_load_explicit(&stuck->expects_threads, memory_order_relaxed);
    bool are_all_idle = true;
    for (int i = 0; i < count && are_all_idle; i++) {
        are_all_idle = find_stuck_thread(rank, threads[i].id) ||
                       status_is_bystander(&threads[i], expects_threads);
        *hash += thread_view_hash(&threads[i]);
    }
    free(threads);
    return are_all_idle;
}

/* The hash of all threads if none can go on; otherwise 0. */
static uint64_t prove_all_stuck(const struct launch_run *run)
{
    for (int rank = 0; rank < run->size; rank++)
        if (!is_gone(run, rank) && !find_stuck_thread(rank, 0))
            return 0;
    uint64_t hash = 0;
    for (int rank = 0; rank < run->size; rank++)
        if (!is_gone(run, rank) && !account_for_threads(run, rank, &hash))
            return 0;
    return hash;
}

static void add_report(char *subcommand, struct exit_reason *reason, const struct launch_run *run)
{
    char pid[16], *report;
    size_t bytes;
    snprintf(pid, sizeof pid, "%d", run->job->header->launcher_pid);
    if (reason->text &&
        helper_ask((char *[]){"hearth", subcommand, pid, NULL}, &report, &bytes) == MPI_SUCCESS) {
        exit_reason_add_lines(reason, report);
        free(report);
    }
}

void deadlock_check(struct exit_reason *reason, struct launch_run *run)
{
    if (!settings.detect_deadlock)
        return;
    if (!baseline_holds(run)) {
        take_baseline(run, 0);
        return;
    }
    uint64_t threads = prove_all_stuck(run);
    if (!threads)
        return;
    if (threads != baseline.proven_threads) {
        take_baseline(run, threads);
        return;
    }
    if (findings_excuse_deadlock(reason, run))
        return;
    exit_reason_give(reason, true, STATUS_FAILED,
                     "deadlock: every rank waits, and none can ever go on");
    add_report("deadlock", reason, run);
    if (!settings.check)
        exit_reason_add_lines(reason,
                              "  mpiexec --check may find an earlier mistake that led here.\n");
}

void deadlock_add_report(struct exit_reason *reason, const struct launch_run *run)
{
    add_report("status", reason, run);
}
