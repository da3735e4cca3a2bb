#include "check/digest.h"

#include "datatype/predefined.h"
#include "datatype/signature.h"

#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>

static int add_run(void *context, struct datatype *basic, int64_t count)
{
    struct digest *digest = context;
    int used = 0;
    while (used < DIGEST_RUNS && digest->run_lengths[used])
        used++;
    int run = used > 0 && digest->run_types[used - 1] == basic->object.index ? used - 1 : used;
    digest->has_more_runs = run == DIGEST_RUNS;
    if (digest->has_more_runs)
        return MPI_ERR_TRUNCATE; /* ends the walk */
    digest->run_types[run] = (uint16_t)basic->object.index;
    digest->run_lengths[run] += count;
    return MPI_SUCCESS;
}

struct digest digest_of(const struct datatype *type, int64_t bytes)
{
    if (bytes == 0)
        return (struct digest){0};
    struct digest digest = {.bytes = bytes,
                            .hash = signature_hash(type, bytes),
                            .is_packed = signature_has_packed(type)};
    signature_walk(type, 0, signature_locate(type, IN_BYTES, bytes).in[IN_BYTES], add_run, &digest);
    return digest;
}

void digest_add(struct digest *sum, const struct digest *block)
{
    if (sum->bytes == 0) {
        *sum = *block;
    } else if (block->bytes > 0) {
        sum->bytes += block->bytes;
        sum->hash += block->hash;
        sum->has_more_runs = true;
        sum->is_packed |= block->is_packed;
    }
}

struct digest_text digest_describe(const struct digest *digest)
{
    if (digest->bytes == 0)
        return (struct digest_text){"no data"};
    struct digest_text result;
    char *at = result.text, *end = at + sizeof result.text;
    for (int i = 0; i < DIGEST_RUNS && digest->run_lengths[i]; i++)
        at += snprintf(at, end - at, "%s%" PRId64 " %.28s", i ? ", " : "", digest->run_lengths[i],
                       predefined_name(object_find(digest->run_types[i], OBJECT_DATATYPE)));
    snprintf(at, end - at, "%s (%" PRId64 " byte%s)", digest->has_more_runs ? ", ..." : "",
             digest->bytes, digest->bytes == 1 ? "" : "s");
    return result;
}
