#include "launch/diagnose/deadlock.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/process_stat.h"
#include "base/settings.h"
#include "launch/helper.h"
#include "launch/text.h"
#include "shm/finding.h"
#include "shm/status.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS_OF_PROOF = 2, /* the first may have begun before the baseline */
    UNACCOUNTED = -1,
};

struct sample {
    const struct wait_status *status;
    uint64_t progress;
};

static struct {
    struct sample *samples;
    int *first_sample; /* of each rank, and then their total */
    int live_ranks;
    long proven_threads; /* by the previous proof, or 0 */
} baseline;

static uint64_t progress_of(const struct wait_status *status)
{
    return atomic_load_explicit(&status->progress, memory_order_acquire);
}

static int count_live_ranks(const struct run *run)
{
    int live = 0;
    for (int rank = 0; rank < run->size; rank++)
        live += !run->ranks[rank].has_ended;
    return live;
}

static void take_baseline(const struct run *run, long proven_threads)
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
    baseline.live_ranks = count_live_ranks(run);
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

static bool baseline_holds(const struct run *run)
{
    if (!baseline.first_sample || baseline.live_ranks != count_live_ranks(run))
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

/* The threads that the library and io_uring start act only when a rank gives them work. */
static bool is_idle_servant(int pid, int thread_id)
{
    static const char *const servants[] = {"hearth-progress", "hearth-window", "hearth-name"};
    struct process_stat stat;
    if (thread_id == pid || !process_stat_read(pid, thread_id, &stat))
        return false;
    for (size_t i = 0; i < LENGTH_OF(servants); i++)
        if (strcmp(stat.name, servants[i]) == 0)
            return stat.state == 'S';
    return strncmp(stat.name, "iou-wrk-", strlen("iou-wrk-")) == 0;
}

/* The number of the rank's own threads if all are stuck; otherwise UNACCOUNTED. */
static long account_for_threads(const struct run *run, int rank)
{
    char path[32];
    int pid = atomic_load_explicit(&run_record(run, rank)->pid, memory_order_relaxed);
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *tasks = run->has_foreign_pids ? NULL : opendir(path);
    if (!tasks)
        return UNACCOUNTED;
    long count = 0;
    for (struct dirent *entry; count != UNACCOUNTED && (entry = readdir(tasks));) {
        int thread_id = (int)strtol(entry->d_name, NULL, 10);
        if (thread_id && !is_idle_servant(pid, thread_id))
            count = find_stuck_thread(rank, thread_id) ? count + 1 : UNACCOUNTED;
    }
    closedir(tasks);
    return count ? count : UNACCOUNTED;
}

/* The number of threads that could call MPI if all are stuck; otherwise UNACCOUNTED. */
static long prove_all_stuck(const struct run *run)
{
    for (int rank = 0; rank < run->size; rank++)
        if (!run->ranks[rank].has_ended && !find_stuck_thread(rank, 0))
            return UNACCOUNTED;
    long total = 0;
    for (int rank = 0; rank < run->size; rank++) {
        const struct wait_status *stuck = find_stuck_thread(rank, 0);
        if (run->ranks[rank].has_ended)
            continue;
        if (!stuck)
            return UNACCOUNTED;
        bool has_others =
            atomic_load_explicit(&stuck->other_threads_may_call, memory_order_relaxed);
        long threads = has_others ? account_for_threads(run, rank) : 1;
        if (threads == UNACCOUNTED)
            return UNACCOUNTED;
        total += threads;
    }
    return total;
}

static void add_text(struct verdict *verdict, const char *text)
{
    char *before = verdict->text;
    verdict->text = text_format("%s%s", before, text);
    free(before);
}

void deadlock_check(struct verdict *verdict, struct run *run)
{
    const struct finding *finding = finding_of_job(run->job);
    if (finding) {
        verdict_give(verdict, true, STATUS_FAILED, "check failed: %s", finding->fault);
        deadlock_add_report(verdict, run);
    }
    if (finding || !settings.detect_deadlock)
        return;
    if (!baseline_holds(run)) {
        take_baseline(run, 0);
        return;
    }
    long threads = prove_all_stuck(run);
    if (threads <= 0)
        return;
    if (threads != baseline.proven_threads) {
        take_baseline(run, threads);
        return;
    }
    verdict_give(verdict, true, STATUS_FAILED,
                 "deadlock: every rank waits, and none can ever go on");
    deadlock_add_report(verdict, run);
    if (!settings.check)
        add_text(verdict, "  mpiexec --check may find an earlier mistake that led here.\n");
}

void deadlock_add_report(struct verdict *verdict, const struct run *run)
{
    char pid[16], *report;
    size_t bytes;
    snprintf(pid, sizeof pid, "%d", run->job->header->launcher_pid);
    if (verdict->text &&
        helper_ask((char *[]){"hearth", "status", pid, NULL}, &report, &bytes) == MPI_SUCCESS) {
        add_text(verdict, report);
        free(report);
    }
}
