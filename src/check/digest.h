/* A *digest* stands for a type signature in a fixed size, and means the same in every process. */
#ifndef HEARTH_CHECK_DIGEST_H
#define HEARTH_CHECK_DIGEST_H

#include "datatype/datatype.h"

enum { DIGEST_RUNS = 3, DIGEST_TEXT_BYTES = 200 };

/* All zeros for no data. */
struct digest {
    int64_t bytes;
    uint64_t hash;
    /* For reports: how the signature starts, as runs of one predefined type. */
    int64_t run_lengths[DIGEST_RUNS];
    uint16_t run_types[DIGEST_RUNS];
    bool has_more_runs;
    bool is_packed; /* has MPI_PACKED in it, which matches anything */
};

/* Of the first `bytes` of the type's stream. The type may be NULL if there are none. */
struct digest digest_of(const struct datatype *type, int64_t bytes);

/* Makes `sum` stand for one more block. The blocks' order is lost. */
void digest_add(struct digest *sum, const struct digest *block);

static inline bool digests_match(const struct digest *a, const struct digest *b)
{
    return a->bytes == b->bytes && (a->hash == b->hash || a->is_packed || b->is_packed);
}

/* As "2 MPI_INT, 1 MPI_DOUBLE (16 bytes)". */
struct digest_text {
    char text[DIGEST_TEXT_BYTES];
};
struct digest_text digest_describe(const struct digest *digest);

#endif
