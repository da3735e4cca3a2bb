#include "shm/job.h"

#include "base/error.h"
#include "base/memory.h"
#include "shm/mapping.h"
#include "topo/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* A peer's name is its job's id and a rank. */
enum { RANK_BITS = 16, SERIAL_BITS = 37 };
static_assert(MAX_RANKS <= 1 << RANK_BITS, "a rank fits in a peer's name");

#define LARGEST_FILE (UINT64_C(1) << 44)

READ_MOSTLY struct job *own_job;
READ_MOSTLY struct job_header *own_header;
READ_MOSTLY struct peer *own_peer;

static pthread_mutex_t jobs_lock = PTHREAD_MUTEX_INITIALIZER;
static struct job *open_jobs;
static struct job first_job; /* most of its table stays untouched, which calloc does not promise */

static size_t header_bytes(int size)
{
    return round_up(sizeof(struct job_header) + size * sizeof(struct rank_record), LARGEST_PAGE);
}

/* The caller holds jobs_lock. */
static struct job *add_job(int fd, struct job_header *header)
{
    struct job *job = first_job.header ? memory_zeroed(1, sizeof *job) : &first_job;
    job->header = header;
    job->fd = fd;
    job->peers = memory_zeroed(header->size, sizeof *job->peers);
    for (int rank = 0; rank < header->size; rank++) {
        job->peers[rank].record = &header->ranks[rank];
        job->peers[rank].job = job;
    }
    atomic_init(&job->mapped[0], (char *)header);
    job->next = open_jobs;
    return open_jobs = job;
}

static uint64_t allowed_file_bytes(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur > LARGEST_FILE)
        return LARGEST_FILE;
    return limit.rlim_cur / LARGEST_PAGE * LARGEST_PAGE;
}

static void fill_header(struct job_header *header, uint64_t id, int size, uint64_t file_bytes)
{
    header->magic = SEGMENT_MAGIC;
    header->version = SEGMENT_VERSION;
    header->owner_uid = geteuid();
    header->id = id;
    header->file_bytes = file_bytes;
    header->size = size;
    header->usable_cpus = limits_usable_cpus();
    header->universe_size =
        (int)max64(size + 1, header->usable_cpus); /* there is always room to spawn */
    header->node_count = 1;
    /* A later job whose creator has the same pid starts somewhere else. */
    atomic_init(&header->next_context, id << (SERIAL_BITS - JOB_NONCE_BITS));
    header->segments[0].bytes = header_bytes(size);
    atomic_init(&header->file_used, header_bytes(size));
    atomic_init(&header->segment_count, 1);
    for (int rank = 0; rank < size; rank++)
        header->ranks[rank].place = (struct place){-1, -1, -1, -1, -1, -1};
}

int job_create(int size, struct job **job)
{
    if (size < 1 || size > MAX_RANKS)
        return fail(MPI_ERR_ARG, "a job has 1 to %d ranks, not %d", MAX_RANKS, size);
    uint64_t file_bytes = allowed_file_bytes(), least = header_bytes(size) + 2 * MIB;
    if (file_bytes < least)
        return fail(MPI_ERR_NO_MEM,
                    "the file size limit also bounds shared memory, and this job needs at least "
                    "%" PRIu64 " KiB; raise `ulimit -f`",
                    least / KIB);
    struct job_file file;
    TRY(job_file_create(&file));
    int fd = file.fd;
    struct job_header *header = NULL;
    if (ftruncate(fd, (off_t)file_bytes) != 0)
        error_describe(MPI_ERR_NO_MEM, "cannot size shared memory: %s", strerror(errno));
    else
        header = mapping_create(fd, 0, header_bytes(size));
    if (!header) {
        close(fd);
        return MPI_ERR_NO_MEM;
    }
    fill_header(header, file.id, size, file_bytes);
    pthread_mutex_lock(&jobs_lock);
    *job = add_job(fd, header);
    pthread_mutex_unlock(&jobs_lock);
    return MPI_SUCCESS;
}

/* The caller holds jobs_lock. */
static int adopt(const struct job_file *file, struct job **job)
{
    struct job_header *header = mapping_create(file->fd, 0, header_bytes(file->size));
    if (!header) {
        close(file->fd);
        return MPI_ERR_NO_MEM;
    }
    *job = add_job(file->fd, header);
    return MPI_SUCCESS;
}

int job_adopt(const struct job_file *file, struct job **job)
{
    pthread_mutex_lock(&jobs_lock);
    int error = adopt(file, job);
    pthread_mutex_unlock(&jobs_lock);
    return error;
}

/* The caller holds jobs_lock. */
static int open_by_id(uint64_t id, struct job **job)
{
    struct job_file file;
    TRY(job_file_open(id, &file));
    return adopt(&file, job);
}

int job_find(uint64_t id, struct job **job)
{
    if (own_job && own_job->header->id == id) {
        *job = own_job;
        return MPI_SUCCESS;
    }
    pthread_mutex_lock(&jobs_lock);
    for (*job = open_jobs; *job && (*job)->header->id != id;)
        *job = (*job)->next;
    int error = *job ? MPI_SUCCESS : open_by_id(id, job);
    pthread_mutex_unlock(&jobs_lock);
    return error;
}

int job_open_from_process(int pid, struct job **job)
{
    struct job_file file;
    TRY(job_file_open_from_process(pid, &file));
    return job_adopt(&file, job);
}

int job_open_locator(const char *locator, struct job **job)
{
    struct job_file file;
    TRY(job_file_open_locator(locator, &file));
    return job_adopt(&file, job);
}

void job_write_locator(const struct job *job, char locator[JOB_LOCATOR_BYTES])
{
    job_file_write_locator(job->header->id, job->fd, locator);
}

bool job_knows_others(void)
{
    pthread_mutex_lock(&jobs_lock);
    bool knows = open_jobs != own_job;
    pthread_mutex_unlock(&jobs_lock);
    return knows;
}

void job_close(struct job *job)
{
    pthread_mutex_lock(&jobs_lock);
    struct job **link = &open_jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    pthread_mutex_unlock(&jobs_lock);
    job_unmap_segments(job);
    munmap(job->header, header_bytes(job->header->size));
    close(job->fd);
    free(job->peers);
    if (job != &first_job)
        free(job);
}

void job_visit_mappings(void (*visit)(const void *start, size_t bytes))
{
    pthread_mutex_lock(&jobs_lock);
    for (struct job *job = open_jobs; job; job = job->next)
        for (uint64_t segment = 1, count = job_segment_count(job); segment < count; segment++)
            if (job_has_mapped(job, segment))
                visit(job_map(job, segment), job->header->segments[segment].bytes);
    pthread_mutex_unlock(&jobs_lock);
}

uint64_t job_unique_number(struct job *job)
{
    uint64_t serial =
        atomic_fetch_add_explicit(&job->header->next_context, 1, memory_order_relaxed);
    return (uint64_t)job_id_creator(job->header->id) << SERIAL_BITS |
           serial % (UINT64_C(1) << SERIAL_BITS);
}

peer_name peer_name_of(const struct peer *peer)
{
    return peer->job->header->id << RANK_BITS | peer_rank_in_job(peer);
}

int peer_find(peer_name name, struct peer **peer)
{
    struct job *job;
    TRY(job_find(name >> RANK_BITS, &job));
    int rank = (int)(name % (1 << RANK_BITS));
    if (rank >= job->header->size)
        return fail(MPI_ERR_OTHER, "a job of %d ranks has no rank %d", job->header->size, rank);
    *peer = &job->peers[rank];
    return MPI_SUCCESS;
}
