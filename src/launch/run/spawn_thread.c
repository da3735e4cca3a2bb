#include "launch/run/spawn_thread.h"

#include "base/clock.h"
#include "base/memory.h"
#include "launch/run/output.h"
#include "launch/run/output_files.h"
#include "launch/run/start.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

enum {
    MOST_RANKS = 128,
    FEWEST_RANKS = 16, /* that are worth a thread of their own */
    SPARE_DESCRIPTORS = 32,
    MOST_TERMINALS = 256, /* the whole system has only a few thousand */
    SPAWN_THREAD_STACK_BYTES = 256 * KIB,
    HOLDING_POLL_MILLISECONDS = 20,
    IDLE_POLL_MILLISECONDS = 500,
};

struct spawn_thread {
    struct launch_run *run;
    int first_rank, end_rank;
    int null_input;
    struct stream *streams;
    int stream_count;
};

static void note_unstarted(struct launch_run *run, int rank, const char *step)
{
    run->ranks[rank].failed_step = step;
    run->ranks[rank].failed_errno = errno;
    /* The supervisor's acquire load sees the two fields. */
    atomic_store_explicit(&run->unstarted_rank, rank, memory_order_release);
    run_wake_supervisor(run);
}

/* Sets *fd to what a rank writes `target` to, or -1 for the launcher's own. */
static bool connect_output(struct spawn_thread *spawn_thread, int rank, int target, int *fd)
{
    const struct options *options = spawn_thread->run->options;
    const char *pattern = options->output_files[target - STDOUT_FILENO];
    if (pattern)
        return (*fd = output_file_open(pattern, rank)) >= 0;
    if (spawn_thread->run->size == 1 && options->tag_style == TAG_NONE && !options->stamps_output)
        return true;
    struct stream *stream = &spawn_thread->streams[spawn_thread->stream_count];
    *fd = stream_open(stream, target, output_is_terminal(target) && rank < MOST_TERMINALS);
    if (*fd < 0)
        return false;
    stream_set_tag(stream, options->tag_style, rank);
    stream->is_stamped = options->stamps_output;
    spawn_thread->stream_count++;
    return true;
}

/* One stream for both keeps a rank's errors in order with its other output. */
static bool uses_one_stream(const struct options *options)
{
    return options->merges_streams ||
           (output_is_merged() && options->tag_style != TAG_RANK_AND_STREAM &&
            !options->output_files[0] && !options->output_files[1]);
}

static bool start_with_streams(struct spawn_thread *spawn_thread, int rank)
{
    struct launch_run *run = spawn_thread->run;
    bool has_one_stream = uses_one_stream(run->options), has_started = false;
    int input = rank == run->options->stdin_rank ? -1 : spawn_thread->null_input, out = -1,
        err = -1;
    if (spawn_thread->null_input < 0 || !connect_output(spawn_thread, rank, STDOUT_FILENO, &out) ||
        (!has_one_stream && !connect_output(spawn_thread, rank, STDERR_FILENO, &err)))
        note_unstarted(run, rank, "connect its input and output");
    else if (!(has_started = start_rank(run, rank,
                                        (int[]){input, out, has_one_stream ? STDOUT_FILENO : err})))
        note_unstarted(run, rank, "create its process");
    run->ranks[rank].outputs[0] = inspect_file(out >= 0 ? out : STDOUT_FILENO);
    run->ranks[rank].outputs[1] = inspect_file(err >= 0 || has_one_stream ? err : STDERR_FILENO);
    if (out >= 0)
        close(out);
    if (err >= 0)
        close(err);
    return has_started;
}

/* The supervisor needs no waking: a rank's exit or the end of the output will follow. */
static void finish_starting(struct launch_run *run)
{
    atomic_fetch_sub_explicit(&run->spawn_threads_starting, 1, memory_order_release);
}

static void finish_relaying(struct launch_run *run)
{
    if (atomic_fetch_sub_explicit(&run->spawn_threads_relaying, 1, memory_order_acq_rel) == 1)
        run_wake_supervisor(run);
}

/* Waits for output and passes it on. False once all streams have ended and are written. */
static bool relay_output(struct spawn_thread *spawn_thread)
{
    struct pollfd polled[2 * MOST_RANKS];
    bool any_open = false, any_held = false;
    for (int i = 0; i < spawn_thread->stream_count; i++) {
        const struct stream *stream = &spawn_thread->streams[i];
        polled[i] = (struct pollfd){stream_has_room(stream) ? stream->fd : -1, POLLIN, 0};
        any_open |= stream->fd >= 0;
        any_held |= stream->held_bytes > 0;
    }
    if (!any_open && !any_held)
        return false;
    /* A stream can outlast the job's processes if one of them handed it to an outsider. */
    bool is_deserted = atomic_load_explicit(&spawn_thread->run->is_deserted, memory_order_relaxed);
    if (poll(polled, spawn_thread->stream_count,
             any_held || is_deserted ? HOLDING_POLL_MILLISECONDS : IDLE_POLL_MILLISECONDS) < 0)
        return true;
    int64_t now = clock_now();
    for (int i = 0; i < spawn_thread->stream_count; i++) {
        struct stream *stream = &spawn_thread->streams[i];
        if (polled[i].revents & POLLIN)
            stream_read(stream, now);
        else if (polled[i].revents || (is_deserted && polled[i].fd >= 0))
            stream_close(stream);
        stream_flush(stream, now);
    }
    return true;
}

/* Present under ThreadSanitizer, which takes equal descriptors in two tables for a race. */
extern void __tsan_init(void) __attribute__((weak));

/* Containers often deny the second call, and old kernels lack the first. Without either, spawn
 * threads share a table, and a job too large for it is refused with the reason. */
static void take_own_descriptors(void)
{
    enum { CLOSE_RANGE_CALL = 436, AND_UNSHARE = 2 };
    if (!__tsan_init && syscall(CLOSE_RANGE_CALL, ~0U, ~0U, AND_UNSHARE) != 0)
        unshare(CLONE_FILES);
}

static void *spawn_thread_main(void *argument)
{
    struct spawn_thread *spawn_thread = argument;
    struct launch_run *run = spawn_thread->run;
    take_own_descriptors();
    spawn_thread->null_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    for (int rank = spawn_thread->first_rank; rank < spawn_thread->end_rank; rank++)
        if (atomic_load_explicit(&run->is_ending, memory_order_relaxed) ||
            !start_with_streams(spawn_thread, rank))
            break;
    finish_starting(run);
    for (bool has_told = false; relay_output(spawn_thread);)
        if (output_failure() && !has_told) {
            has_told = true;
            run_wake_supervisor(run);
        }
    finish_relaying(run);
    /* A rank that has closed its output may still be running, and would die with this thread. */
    for (;;)
        pause();
    return NULL;
}

static int ranks_per_spawn_thread(struct launch_run *run)
{
    getrlimit(RLIMIT_NOFILE, &run->file_limit);
    rlim_t limit = run->file_limit.rlim_cur, most = run->file_limit.rlim_max;
    if (limit < 2 * (rlim_t)run->size + SPARE_DESCRIPTORS &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}) == 0) {
        run->has_raised_file_limit = true;
        limit = most;
    }
    int64_t affordable = ((int64_t)(limit < MIB ? limit : MIB) - SPARE_DESCRIPTORS) / 2;
    /* A spawn thread waits while each rank loads its program, so spawn threads side by side start a
     * job sooner. */
    int64_t share = max64(FEWEST_RANKS, run->size / run->job->header->usable_cpus);
    return (int)max64(1, min64(min64(share, MOST_RANKS), affordable));
}

void spawn_threads_start(struct launch_run *run)
{
    int each = ranks_per_spawn_thread(run), count = (run->size + each - 1) / each;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SPAWN_THREAD_STACK_BYTES);
    mallopt(M_ARENA_MAX, 1); /* each further arena would reserve 64 MiB of address space */
    fcntl(run->job->fd, F_SETFD, 0);
    atomic_init(&run->spawn_threads_starting, count);
    atomic_init(&run->spawn_threads_relaying, count);
    for (int first = 0; first < run->size; first += each) {
        struct spawn_thread *spawn_thread =
            memory_zeroed(1, sizeof *spawn_thread + 2 * each * sizeof *spawn_thread->streams);
        *spawn_thread = (struct spawn_thread){run, first, (int)min64(first + each, run->size),
                                              .streams = (struct stream *)(spawn_thread + 1)};
        pthread_t thread;
        errno = pthread_create(&thread, &attributes, spawn_thread_main, spawn_thread);
        if (errno) {
            note_unstarted(run, first, "create a thread for it");
            finish_starting(run);
            finish_relaying(run);
        }
    }
    pthread_attr_destroy(&attributes);
}
