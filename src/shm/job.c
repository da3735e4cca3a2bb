#include "shm/job.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/tsan.h"
#include "shm/limits.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A job's id is its creator's pid and a nonce; a peer's name is the id and a rank. */
enum { NONCE_BITS = 26, RANK_BITS = 16, SERIAL_BITS = 37 };
static_assert(MAX_RANKS <= 1 << RANK_BITS, "a rank fits in a peer's name");

#define FILE_PREFIX "hearth-"
#define LARGEST_FILE (UINT64_C(1) << 44)

struct job *own_job;
struct peer *own_peer;

static pthread_mutex_t jobs_lock = PTHREAD_MUTEX_INITIALIZER;
static struct job *open_jobs;

static int creator_of(uint64_t id)
{
    return (int)(id >> NONCE_BITS);
}

static size_t header_bytes(int size)
{
    return round_up(sizeof(struct job_header) + size * sizeof(struct rank_record), LARGEST_PAGE);
}

static void *map_range(int fd, uint64_t offset, size_t bytes)
{
    void *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
    if (base != MAP_FAILED)
        return base;
    error_describe(
        MPI_ERR_NO_MEM, "cannot map %zu KiB of shared memory: %s; %s", bytes / KIB, strerror(errno),
        errno == ENOMEM ? "raise `ulimit -v`" : "do not close the library's file descriptors");
    return NULL;
}

/* The caller holds jobs_lock. */
static struct job *add_job(int fd, struct job_header *header)
{
    struct job *job = memory_zeroed(1, sizeof *job);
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
    atomic_init(&header->next_context, id << (SERIAL_BITS - NONCE_BITS));
    header->file_used = header->segments[0].bytes = header_bytes(size);
    atomic_init(&header->segment_count, 1);
    for (int rank = 0; rank < size; rank++)
        header->ranks[rank].place = (struct place){-1, -1, -1, -1, -1, -1};
}

/* Keeps a descriptor away from 0, 1 and 2, which a program started without them would write to. */
static int above_standard_streams(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

int job_create(int size, struct job **job)
{
    if (size < 1 || size > MAX_RANKS)
        return fail(MPI_ERR_ARG, "a job has 1 to %d ranks, not %d", MAX_RANKS, size);
    uint64_t file_bytes = allowed_file_bytes(), least = header_bytes(size) + MIB;
    if (file_bytes < least)
        return fail(MPI_ERR_NO_MEM,
                    "the file size limit also bounds shared memory, and this job needs at least "
                    "%" PRIu64 " KiB; raise `ulimit -f`",
                    least / KIB);
    uint64_t id = (uint64_t)getpid() << NONCE_BITS | clock_now() % (1 << NONCE_BITS);
    char name[32];
    snprintf(name, sizeof name, FILE_PREFIX "%" PRIx64, id);
    int fd = above_standard_streams(memfd_create(name, MFD_CLOEXEC));
    if (fd < 0)
        return fail(MPI_ERR_NO_MEM, "cannot create shared memory: %s; check `ulimit -n`",
                    strerror(errno));
    struct job_header *header = NULL;
    if (ftruncate(fd, (off_t)file_bytes) != 0)
        error_describe(MPI_ERR_NO_MEM, "cannot size shared memory: %s", strerror(errno));
    else
        header = map_range(fd, 0, header_bytes(size));
    if (!header) {
        close(fd);
        return MPI_ERR_NO_MEM;
    }
    fill_header(header, id, size, file_bytes);
    pthread_mutex_lock(&jobs_lock);
    *job = add_job(fd, header);
    pthread_mutex_unlock(&jobs_lock);
    return MPI_SUCCESS;
}

static bool read_identity(int fd, struct job_identity *identity)
{
    return pread(fd, identity, sizeof *identity, 0) == sizeof *identity &&
           identity->magic == SEGMENT_MAGIC;
}

static int check_version(const struct job_identity *identity)
{
    if (identity->version == SEGMENT_VERSION)
        return MPI_SUCCESS;
    return fail(MPI_ERR_OTHER,
                "the job's shared memory has layout version %u, but this Hearth uses version %d; "
                "take mpiexec and the library from the same installation",
                identity->version, SEGMENT_VERSION);
}

/* The caller holds jobs_lock. Takes over the descriptor. */
static int adopt(int fd, const struct job_identity *identity, struct job **job)
{
    int error = check_version(identity);
    struct job_header *header = error ? NULL : map_range(fd, 0, header_bytes(identity->size));
    if (!header) {
        close(fd);
        return error ? error : MPI_ERR_NO_MEM;
    }
    *job = add_job(fd, header);
    return MPI_SUCCESS;
}

/* The id in the name of a process's open file, or 0 if that is not a job's memory. */
static uint64_t id_of_descriptor(DIR *descriptors, const char *entry)
{
    static const char start[] = "/memfd:" FILE_PREFIX;
    char target[64] = "";
    if (readlinkat(dirfd(descriptors), entry, target, sizeof target - 1) < 0 ||
        strncmp(target, start, strlen(start)) != 0)
        return 0;
    return strtoull(target + strlen(start), NULL, 16);
}

/* Opens job `id`, or with 0 the first job, among a process's files. Returns -1 on failure. */
static int open_through_proc(int pid, uint64_t id)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return -1;
    int fd = -1, failure = ENOENT;
    for (struct dirent *entry; fd < 0 && (entry = readdir(descriptors));) {
        uint64_t found = id_of_descriptor(descriptors, entry->d_name);
        if (found && (!id || found == id)) {
            fd = openat(dirfd(descriptors), entry->d_name, O_RDWR | O_CLOEXEC);
            failure = errno;
        }
    }
    closedir(descriptors);
    errno = failure;
    return above_standard_streams(fd);
}

static int open_from_process(int pid, uint64_t id, struct job **job)
{
    int fd = open_through_proc(pid, id);
    if (fd < 0 && errno != ENOENT && errno != EACCES)
        return fail(MPI_ERR_OTHER, "cannot open the job of process %d: %s%s", pid, strerror(errno),
                    error_remedy(errno));
    struct job_identity identity;
    if (fd >= 0 && read_identity(fd, &identity) && identity.owner_uid == geteuid())
        return adopt(fd, &identity, job);
    if (fd >= 0)
        close(fd);
    return fail(MPI_ERR_OTHER,
                "process %d has no such Hearth job of yours; it has ended, or is another user's",
                pid);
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
    int error = *job ? MPI_SUCCESS : open_from_process(creator_of(id), id, job);
    pthread_mutex_unlock(&jobs_lock);
    return error;
}

int job_open_from_process(int pid, struct job **job)
{
    pthread_mutex_lock(&jobs_lock);
    int error = open_from_process(pid, 0, job);
    pthread_mutex_unlock(&jobs_lock);
    return error;
}

bool job_knows_others(void)
{
    pthread_mutex_lock(&jobs_lock);
    bool knows = open_jobs != own_job;
    pthread_mutex_unlock(&jobs_lock);
    return knows;
}

void job_write_locator(const struct job *job, char locator[JOB_LOCATOR_BYTES])
{
    snprintf(locator, JOB_LOCATOR_BYTES, "%" PRIx64 ":%d", job->header->id, job->fd);
}

int job_open_locator(const char *locator, struct job **job)
{
    char *end;
    uint64_t id = strtoull(locator, &end, 16);
    if (!id || *end != ':')
        return fail(MPI_ERR_OTHER, "HEARTH_JOB is '%.40s', which mpiexec did not write; unset it",
                    locator);
    int fd = (int)strtol(end + 1, NULL, 10);
    struct job_identity identity;
    if (!read_identity(fd, &identity))
        return job_find(id, job);
    TRY(check_version(&identity));
    if (identity.id != id)
        return job_find(id, job);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    pthread_mutex_lock(&jobs_lock);
    int error = adopt(fd, &identity, job);
    pthread_mutex_unlock(&jobs_lock);
    return error;
}

struct mapping {
    char *base;
    uint64_t bytes, segment;
    struct mapping *next;
};

static void note_mapping(struct job *job, struct mapping made)
{
    struct mapping *mapping = memory_copy(&made, sizeof made);
    /* Pairs with the acquire in job_address_of. */
    while (!atomic_compare_exchange_weak_explicit(&job->mappings, &mapping->next, mapping,
                                                  memory_order_release, memory_order_relaxed))
        continue;
}

char *job_try_map(struct job *job, uint64_t segment)
{
    char *base = atomic_load_explicit(&job->mapped[segment], memory_order_acquire);
    if (base)
        return base;
    const struct segment_entry *entry = &job->header->segments[segment];
    char *fresh = map_range(job->fd, entry->file_offset, entry->bytes);
    if (!fresh)
        return NULL;
    tsan_disregard_shared(fresh, entry->bytes);
    if (atomic_compare_exchange_strong_explicit(&job->mapped[segment], &base, fresh,
                                                memory_order_acq_rel, memory_order_acquire)) {
        note_mapping(job, (struct mapping){fresh, entry->bytes, segment, NULL});
        return fresh;
    }
    munmap(fresh, entry->bytes); /* another thread was first */
    return base;
}

char *job_map(struct job *job, uint64_t segment)
{
    char *base = job_try_map(job, segment);
    if (!base)
        die("%s", error_detail(MPI_ERR_NO_MEM));
    return base;
}

shared_address job_address_of(struct job *job, const void *pointer, size_t bytes)
{
    const struct mapping *mapping = atomic_load_explicit(&job->mappings, memory_order_acquire);
    for (; mapping; mapping = mapping->next) {
        uint64_t offset = (uintptr_t)pointer - (uintptr_t)mapping->base;
        if (offset < mapping->bytes && bytes <= mapping->bytes - offset)
            return mapping->segment << ADDRESS_OFFSET_BITS | offset;
    }
    return 0;
}

void job_visit_mappings(void (*visit)(const void *start, size_t bytes))
{
    pthread_mutex_lock(&jobs_lock);
    for (struct job *job = open_jobs; job; job = job->next) {
        const struct mapping *mapping = atomic_load_explicit(&job->mappings, memory_order_acquire);
        for (; mapping; mapping = mapping->next)
            visit(mapping->base, mapping->bytes);
    }
    pthread_mutex_unlock(&jobs_lock);
}

uint64_t job_unique_number(struct job *job)
{
    uint64_t serial =
        atomic_fetch_add_explicit(&job->header->next_context, 1, memory_order_relaxed);
    return (uint64_t)creator_of(job->header->id) << SERIAL_BITS |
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
