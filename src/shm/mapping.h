/* The segments of a job's file, and where this process has mapped them. job.h has job_at. */
#ifndef HEARTH_SHM_MAPPING_H
#define HEARTH_SHM_MAPPING_H

#include "shm/job.h"

/* NULL, with the cause noted as MPI_ERR_NO_MEM, on failure. */
void *mapping_create(int fd, uint64_t offset, size_t bytes);

/* Appends a segment to the file, and maps it. Returns its number, or 0 with the cause noted as
 * MPI_ERR_NO_MEM. The entry's offset is left to this function. */
uint64_t job_add_segment(struct job *job, const struct segment_entry *entry);

/* What the file size limit leaves for further segments. */
int64_t job_unused_bytes(const struct job *job);

static inline uint64_t job_segment_count(const struct job *job)
{
    /* Pairs with the release in job_add_segment. */
    return atomic_load_explicit(&job->header->segment_count, memory_order_acquire);
}

static inline bool job_has_mapped(const struct job *job, uint64_t segment)
{
    return atomic_load_explicit(&job->mapped[segment], memory_order_acquire) != NULL;
}

static inline uint64_t job_offset_in_file(const struct job *job, shared_address address)
{
    return job->header->segments[address_segment(address)].file_offset + address_offset(address);
}

/* False if the program has closed the job's descriptor, which may then name another file. */
bool job_has_its_file(const struct job *job);

/* Frees this process's page tables for the message buffers, which the kernel keeps when their pages
 * go: in all segments, or in those with pages to purge. Other threads may go on using the memory.
 */
void job_drop_page_tables(struct job *job, bool everywhere);

/* For job_close. */
void job_unmap_segments(struct job *job);

/* Lets go of all the memory of a job that has ended. Pointers into it stay valid, but only the
 * header's first page and the ranks' records keep their contents; the rest reads as zeros. */
void job_retire(struct job *job);

#endif
