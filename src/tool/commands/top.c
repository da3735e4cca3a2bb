/* hearth top: a running job, live. It has the ranks count for as long as it looks. */
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/process_stat.h"
#include "launch/status.h"
#include "launch/text.h"
#include "observe/profile.h"
#include "tool/commands/commands.h"
#include "tool/profile/units.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    /* Longer than any nap, so a rank that has been silent for this long is not waiting. */
    WAIT_SILENCE = 400 * MILLISECOND,
    HEADING_LINES = 3,
};

/* A rank's counters at one moment. */
struct top_reading {
    int64_t at, in_mpi, waited, calls, messages, bytes;
};

static struct top_reading read_counters(struct job *job, int rank)
{
    const struct rank_profile *profile = profile_of_rank(job, rank);
    struct top_reading reading = {.at = clock_now()};
    if (!profile)
        return reading;
    FOR_EACH_RECORD (profile_row, row, job, profile, PROFILE_ROWS) {
        reading.in_mpi += tally_read(&row->time);
        reading.calls += tally_read(&row->count);
    }
    for (int kind = 0; kind < DATA_KINDS; kind++)
        reading.bytes += tally_read(&profile->by_kind[kind]);
    for (int i = 0; i < PROFILE_SIZE_CLASSES; i++)
        reading.messages += tally_read(&profile->by_size[i].messages);
    int64_t entered = tally_read(&profile->entered_at);
    reading.in_mpi += entered ? max64(0, reading.at - entered) : 0;
    reading.waited = tally_read(&profile->waited);
    return reading;
}

static const char *activity(struct job *job, const struct rank_record *record,
                            const struct rank_profile *profile)
{
    enum rank_state state = atomic_load_explicit(&record->state, memory_order_relaxed);
    if (state != RANK_RUNNING)
        return state == RANK_LAUNCHED ? "(before MPI_Init)" : "(has left MPI)";
    if (!profile)
        return "(has not waited yet)";
    if (tally_read(&profile->paused_at))
        return "(MPI_Pcontrol is at 0)";
    bool is_in_call = tally_read(&profile->entered_at) ||
                      clock_now() - tally_read(&profile->last_waited) < WAIT_SILENCE;
    const struct profile_row *row = profile_current_row(job, profile);
    return is_in_call && row ? profile_call_of(job, row) : "(computing)";
}

static void show_rank(struct job *job, int rank, struct top_reading before, struct top_reading now)
{
    const struct rank_record *record = &job->header->ranks[rank];
    const struct rank_profile *profile = profile_of_rank(job, rank);
    int pid = atomic_load_explicit(&record->pid, memory_order_relaxed);
    struct process_stat stat = {0};
    if (process_stat_read(pid, 0, &stat))
        printf("%4d %7d %3d", rank, pid, stat.cpu);
    else
        printf("%4d %7d   -", rank, pid);
    bool is_stopped = stat.state == 'T' || stat.state == 't';
    printf("  %-22.39s", is_stopped ? "(stopped)" : activity(job, record, profile));
    if (profile) {
        int64_t span = now.at - before.at, waited = min64(span, now.waited - before.waited);
        int64_t in_mpi = min64(span, max64(waited, now.in_mpi - before.in_mpi));
        double rate = (double)SECOND / (double)span;
        printf(" %3" PRId64 "%% %3" PRId64 "%% %9.0f %9.0f %10s %6" PRId64 " %6" PRId64,
               100 * in_mpi / span, 100 * waited / span, rate * (double)(now.calls - before.calls),
               rate * (double)(now.messages - before.messages),
               BYTES_TEXT(rate * (double)(now.bytes - before.bytes)),
               tally_read(&profile->posted_depth), tally_read(&profile->unexpected_depth));
    }
    putchar('\n');
}

static void show_job(struct job *job, struct top_reading *readings, bool redraws)
{
    int size = job->header->size, shown = size;
    struct winsize window;
    if (redraws && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > HEADING_LINES)
        shown = (int)min64(size, window.ws_row - HEADING_LINES);
    printf("%sjob %d, of %d rank%s%s\n", redraws ? "\033[H\033[J" : "", job->header->launcher_pid,
           size, plural(size), shown < size ? "; --count 1 lists them all" : "");
    printf("%4s %7s %3s  %-22s %4s %4s %9s %9s %10s %6s %6s\n", "RANK", "PID", "CPU", "CALL", "MPI",
           "WAIT", "CALLS/s", "MSGS/s", "DATA/s", "POSTED", "UNEXP");
    for (int rank = 0; rank < size; rank++) {
        struct top_reading now = read_counters(job, rank);
        if (rank < shown)
            show_rank(job, rank, readings[rank], now);
        readings[rank] = now;
    }
}

/* The request runs out by itself, so the ranks go back to full speed however this program ends. */
static void have_ranks_count(struct job *job, int64_t until)
{
    tally *wanted = &job->header->profile_until;
    for (int64_t seen = tally_read(wanted);
         seen < until && !atomic_compare_exchange_weak_explicit(
                             wanted, &seen, until, memory_order_relaxed, memory_order_relaxed);)
        continue;
}

static void count_for(struct job *job, int64_t time)
{
    have_ranks_count(job, clock_now() + time + SECOND);
    nanosleep(&(struct timespec){time / SECOND, time % SECOND}, NULL);
}

static int watch(struct job *job, int pid, int64_t interval, int count)
{
    bool redraws = !count && isatty(STDOUT_FILENO);
    struct top_reading *readings = memory_zeroed(job->header->size, sizeof *readings);
    count_for(job, WAIT_SILENCE);
    for (int rank = 0; rank < job->header->size; rank++)
        readings[rank] = read_counters(job, rank);
    int status = 0;
    for (int shown = 0; !status && (!count || shown < count); shown++) {
        count_for(job, interval);
        if (kill(pid, 0) != 0) {
            puts("the job has ended");
            break;
        }
        show_job(job, readings, redraws);
        status = status_after_printing();
    }
    free(readings);
    return status;
}

static int find_only_job(int *found)
{
    DIR *processes = opendir("/proc");
    int count = 0, pid;
    struct job *job;
    for (struct dirent *entry; processes && (entry = readdir(processes));)
        if (text_to_number(entry->d_name, 1, INT_MAX, &pid) &&
            job_open_from_process(pid, &job) == MPI_SUCCESS && job->header->launcher_pid == pid) {
            *found = pid;
            count++;
        }
    if (processes)
        closedir(processes);
    if (count > 1)
        return fail(MPI_ERR_ARG, "you have %d jobs running; name one, as in `hearth top %d`", count,
                    *found);
    return count ? MPI_SUCCESS
                 : fail(MPI_ERR_OTHER, "you have no job running; start one with mpiexec");
}

static bool read_interval(const char *text, int64_t *interval)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.01 && seconds <= 3600))
        return false;
    *interval = (int64_t)(seconds * SECOND);
    return true;
}

int hearth_top(char **words)
{
    int pid = 0, count = 0;
    int64_t interval = SECOND;
    while (*words) {
        const char *value;
        bool is_valid;
        if ((value = hearth_take_option(&words, "--count")))
            is_valid = text_to_number(value, 1, INT_MAX, &count);
        else if ((value = hearth_take_option(&words, "--interval")))
            is_valid = read_interval(value, &interval);
        else if (pid)
            return hearth_refuse("top", *words);
        else
            is_valid = text_to_number(value = *words++, 1, INT_MAX, &pid);
        if (!is_valid)
            return hearth_refuse("top", value);
    }
    struct job *job;
    int error = pid ? MPI_SUCCESS : find_only_job(&pid);
    if (!error)
        error = job_open_from_process(pid, &job);
    return error ? status_after_error(error) : watch(job, pid, interval, count);
}
