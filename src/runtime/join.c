#include "runtime/join.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/process_stat.h"
#include "base/settings.h"
#include "copy/cma.h"
#include "runtime/job_variable.h"
#include "runtime/wtime.h"
#include "shm/door.h"
#include "shm/whereabouts.h"
#include "wait/wait.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>

/* Where other launchers put the number of ranks, or failing that the rank. */
static const struct {
    const char *variable;
    long alone; /* the greatest value that a one-rank job has */
} foreign_signs[] = {
    {"OMPI_COMM_WORLD_SIZE", 1},
    {"PMI_SIZE", 1},
    {"MV2_COMM_WORLD_SIZE", 1},
    {"SLURM_STEP_NUM_TASKS", 1},
    {"PMIX_RANK", 0},
    {"PMI_RANK", 0},
    {"PMI_ID", 0},
};

static int refuse_foreign_launcher(void)
{
    for (size_t i = 0; i < LENGTH_OF(foreign_signs); i++) {
        const char *text = getenv(foreign_signs[i].variable);
        long value = text ? strtol(text, NULL, 10) : 0;
        if (value > foreign_signs[i].alone)
            return fail(
                MPI_ERR_OTHER,
                "this program uses Hearth MPI, but another MPI's launcher started it (%s is "
                "%ld), so each copy would run alone as rank 0; start it with Hearth's mpiexec",
                foreign_signs[i].variable, value);
    }
    return MPI_SUCCESS;
}

static int parent_of(int pid)
{
    struct process_stat stat;
    return process_stat_read(pid, 0, &stat) ? stat.parent : 0;
}

static bool descends_from(int ancestor)
{
    int pid = getppid();
    while (pid > 0 && pid != ancestor)
        pid = parent_of(pid);
    return pid == ancestor;
}

static int rank_is_taken(int holder, int rank)
{
    return fail(MPI_ERR_OTHER,
                "process %d has already been rank %d of this job; give each MPI program an "
                "mpiexec of its own, or unset HEARTH_JOB to run it as a one-rank job",
                holder, rank);
}

/* Only a spawned job's first program has parents that wait for it. */
static void forget_parents(void)
{
    unsetenv("HEARTH_PARENT_PORT");
    free((char *)settings.parent_port);
    settings.parent_port = NULL;
}

/* For a rank that `holder` has claimed. Gives the file of the job that the rank's next program is
 * to join, or a descriptor of -1 if the caller is only some program that the rank has started. */
static int ask_for_next_job(uint64_t id, struct door_request request, int holder,
                            struct job_file *file)
{
    int fd, error = MPI_SUCCESS;
    struct door_answer *answer = door_ask(id, 0, request, &fd);
    file->fd = -1;
    if (!answer || answer->decision == DOOR_STRANGER)
        error = descends_from(holder) ? MPI_SUCCESS : rank_is_taken(holder, request.rank);
    else if (answer->decision == DOOR_REFUSED)
        error = fail(MPI_ERR_OTHER, "%s", answer->text);
    else if (answer->decision == DOOR_GRANTED)
        error = job_file_take(fd, file);
    if (answer && answer->is_later_program)
        forget_parents();
    free(answer);
    return error;
}

/* Gives a descriptor of -1 if the caller is no rank. */
static int open_job_of_rank(const struct job_variable *variable, long rank, struct job_file *file)
{
    bool is_inheritable = fcntl(variable->fd, F_GETFD) == 0;
    TRY(job_file_open_locator(settings.job, file));
    bool is_in_range = rank >= 0 && rank < file->size;
    int holder = is_in_range ? job_file_holder(file, (int)rank) : 0;
    if (is_in_range && !holder)
        return MPI_SUCCESS;
    struct door_request request = {.wish = DOOR_JOIN,
                                   .rank = (int)rank,
                                   .has_inherited_file =
                                       is_inheritable && file->fd == variable->fd};
    close(file->fd);
    if (!is_in_range)
        return fail(MPI_ERR_OTHER,
                    "HEARTH_RANK is missing or wrong; pass mpiexec's environment on unchanged");
    return ask_for_next_job(variable->id, request, holder, file);
}

/* Leaves *peer alone if the caller has only inherited a rank's variables. */
static int claim_launched_rank(const struct job_variable *variable, struct peer **peer)
{
    long rank = settings.rank ? strtol(settings.rank, NULL, 10) : -1;
    struct job_file file;
    TRY(open_job_of_rank(variable, rank, &file));
    if (file.fd < 0)
        return MPI_SUCCESS;
    struct job *job;
    TRY(job_adopt(&file, &job));
    int32_t holder = 0;
    if (!atomic_compare_exchange_strong_explicit(&job->header->ranks[rank].pid, &holder, getpid(),
                                                 memory_order_relaxed, memory_order_relaxed))
        return rank_is_taken(holder, (int)rank);
    *peer = &job->peers[rank];
    job_variable_claim(variable);
    wtime_propose(job->header->clock_origin);
    return MPI_SUCCESS;
}

static int start_own_job(struct peer **peer)
{
    /* Our mpiexec sets the other launchers' variables too, for wrapper scripts. */
    if (!settings.rank && !getenv("HEARTH_JOB"))
        TRY(refuse_foreign_launcher());
    struct job *job;
    TRY(job_create(1, &job));
    job->header->clock_origin = wtime_settle(0);
    *peer = &job->peers[0];
    atomic_store_explicit(&(*peer)->record->pid, getpid(), memory_order_relaxed);
    return MPI_SUCCESS;
}

/* A pipe or a file would make stdout fully buffered: late, and lost when the job is ended. Without
 * a new buffer, glibc's puts and putchar would go on as before in a stream that has been used. */
static void flush_stdout_by_line(void)
{
    static char buffer[BUFSIZ];
    bool is_unbuffered = __fbufsize(stdout) == 1;
    if (!is_unbuffered) {
        fflush(stdout);
        setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
    }
}

/* glibc returns freed memory to the kernel until it has seen a larger block freed. Other MPIs free
 * such blocks as they start, and programs that allocate in every step are slower without that.
 * Unlike mallopt, this yields to the user's settings, and lets the thresholds go on rising. */
static void let_malloc_keep_memory(void)
{
    void *volatile block = malloc(MIB);
    free(block);
}

int join_job(void)
{
    TRY(job_variable_recover());
    /* The launcher has already warned of misspelt names, once for all ranks. */
    TRY(settings_load(!getenv("HEARTH_JOB")));
    struct peer *peer = NULL;
    struct job_variable variable;
    if (job_variable_read(&variable))
        TRY(claim_launched_rank(&variable, &peer));
    if (peer)
        flush_stdout_by_line();
    else
        TRY(start_own_job(&peer));
    own_peer = peer;
    own_job = peer->job;
    own_header = own_job->header;
    error_set_rank(peer_rank_in_job(peer));
    fork_watch();
    whereabouts_note_node();
    cma_setup();
    wait_setup();
    let_malloc_keep_memory();
    return MPI_SUCCESS;
}
