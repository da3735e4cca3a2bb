/* Memory that is given to MPI, and its *image*: what every byte of it should be, in the data, in
 * the gaps of the datatype, and in the guards on both sides.
 *
 *     | guard, of a random length | item | item | ... | guard |
 *                                 ^ data */
#ifndef RANDOM_BUFFER_H
#define RANDOM_BUFFER_H

#include "layout.h"

struct buffer {
    struct layout layout;
    char *data;
    int count; /* of items */

    char *memory, *image;
    size_t bytes;
    bool is_from_mpi;
    struct run unspecified; /* bytes from `data` on that MPI may leave in any state */
};

/* The arguments that describe a buffer to MPI. */
#define ARGUMENTS(buffer) (buffer)->data, (buffer)->count, (buffer)->layout.type

/* The `bytes` that a key stands for, in memory from malloc. */
void *content_of(uint64_t key, size_t bytes);

/* Takes over the layout. */
struct buffer *buffer_with_layout(struct layout layout, struct element element, size_t items);
struct buffer *buffer_plain(struct amount amount);
/* With a random layout. */
struct buffer *buffer_new(struct amount amount);
struct buffer *buffer_holding(struct amount amount, uint64_t key);

/* Writes a key's content, from an item on. */
void buffer_load(struct buffer *buffer, size_t item, uint64_t key, size_t bytes);
/* These say what MPI is to write. */
void buffer_expect(struct buffer *buffer, size_t item, uint64_t key, size_t bytes);
void buffer_expect_bytes(struct buffer *buffer, size_t item, const void *packed, size_t bytes);

/* Both accept NULL. Retiring is a last check, and frees the buffer. */
void buffer_check(struct buffer *buffer, struct label label);
void buffer_retire(struct buffer *buffer, struct label label);

void expect_same_bytes(struct label label, const char *what, const void *seen, const void *wanted,
                       size_t bytes, ptrdiff_t first_offset);

#endif
