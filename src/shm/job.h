/* A process's view of a job's shared memory, and of the job's ranks. */
#ifndef HEARTH_SHM_JOB_H
#define HEARTH_SHM_JOB_H

#include "shm/job_file.h"
#include "shm/segment.h"

/* A process that messages can be sent to. Stays at one address for good. */
struct peer {
    struct rank_record *record;
    struct job *job;
    struct link *links[LANES];           /* made by p2p/ on first use, each under its lane's lock */
    _Atomic int cma_verdict;             /* see copy/cma.c */
    _Atomic uint8_t distance, far_votes; /* these and the next: see copy/distance.h */
    _Atomic int64_t bytes_until_probe;
};

/* Names a peer to other processes: its job's id and its rank there. */
typedef uint64_t peer_name;

struct job {
    struct job_header *header;
    int fd;
    struct peer *peers; /* by rank in the job */
    struct job *next;
    atomic_bool is_retired; /* this and the rest: see mapping.c */
    _Atomic uint32_t mapping_lock;
    _Atomic size_t user_mapping_count;
    struct user_mapping *user_mappings;
    _Atomic(char *) mapped[MAX_SEGMENTS];
};

/* The calling process, once it is a rank. */
extern struct job *own_job HIDDEN;
extern struct job_header *own_header HIDDEN; /* own_job's, with one page less to touch */
extern struct peer *own_peer HIDDEN;

/* These return an error class. A created job has every place unknown, one node, the caller's
 * usable CPUs and no launcher; its creator may change those before starting ranks. The descriptor
 * is close-on-exec, and the creator keeps it open while the job runs. */
int job_create(int size, struct job **job);
/* Maps an open file, and takes over its descriptor. */
int job_adopt(const struct job_file *file, struct job **job);
/* Unmaps and closes a job that nothing in this process refers to any more. */
void job_close(struct job *job);
/* Finds a job among those already open, or opens it. */
int job_find(uint64_t id, struct job **job);
/* Opens the job that process `pid` created, or is a rank of. */
int job_open_from_process(int pid, struct job **job);

/* Whether this process has opened a job besides its own, as spawning and connecting do. */
bool job_knows_others(void);

/* The value of HEARTH_JOB for ranks that inherit job->fd, and its inverse. */
void job_write_locator(const struct job *job, char locator[JOB_LOCATOR_BYTES]);
int job_open_locator(const char *locator, struct job **job);

/* NULL, with the cause noted as MPI_ERR_NO_MEM, if the segment cannot be mapped. */
char *job_try_map(struct job *job, uint64_t segment);
/* Ends the job instead. */
char *job_map(struct job *job, uint64_t segment);

static inline void *job_at(struct job *job, shared_address address)
{
    uint64_t segment = address_segment(address);
    char *base = atomic_load_explicit(&job->mapped[segment], memory_order_acquire);
    if (unlikely(!base))
        base = job_map(job, segment);
    return base + address_offset(address);
}

/* The shared address of these bytes if they all lie in memory that the job has given the program;
 * otherwise 0. Takes logarithmic time. */
shared_address job_address_of(struct job *job, const void *pointer, size_t bytes);

static inline bool job_is_retired(const struct job *job)
{
    return atomic_load_explicit(&job->is_retired, memory_order_relaxed);
}

/* Calls `visit` for each heap segment that this process has mapped, of any job. */
void job_visit_mappings(void (*visit)(const void *start, size_t bytes));

/* A number that no other call returns, in this job or any other that is running. Below 2^59. */
uint64_t job_unique_number(struct job *job);

static inline int peer_rank_in_job(const struct peer *peer)
{
    return (int)(peer - peer->job->peers);
}

peer_name peer_name_of(const struct peer *peer);
/* Opens the peer's job if need be. Returns an error class. */
int peer_find(peer_name name, struct peer **peer);

#endif
