/* Writing large payloads for readers that are far away.
 *
 * An ordinary store first takes its line back from the last reader's cache, and the next reader
 * then takes it from the writer's. Between distant caches, going through memory with streaming
 * stores is mostly quicker; between near ones it is slower. A virtual machine hides the distance,
 * and changes it while a job runs, so it is measured now and then. */
#ifndef HEARTH_COPY_STREAMING_H
#define HEARTH_COPY_STREAMING_H

#include "base/compiler.h"

#include <stdatomic.h>

enum { STREAMING_LEAST_BYTES = 4 * KIB };

/* Zero at the start. */
struct streaming {
    int64_t bytes_until_probe;
    int64_t from_memory; /* the time of a load, in ticks */
    int far_probes;      /* up and down with each measurement, within small bounds */
};

/* Times a load of `word`, which a reader of the payloads has recently written. */
void streaming_probe(struct streaming *streaming, const _Atomic uint64_t *word);

bool streaming_pays(const struct streaming *streaming);

/* Far is a distant cache, or none. Only x86-64 can tell. */
enum distance { DISTANCE_UNKNOWN, DISTANCE_NEAR, DISTANCE_FAR };

/* Times a load of the byte. */
enum distance streaming_distance_of(const void *byte);

/* For a writer that keeps no history: goes by one timed load, of a byte of the destination. */
bool streaming_pays_at(const void *byte);

/* Like copy_bytes, for at least STREAMING_LEAST_BYTES. The stores are complete on return, so that a
 * release store publishes them. */
void streaming_copy(void *to, const void *from, size_t bytes);

#endif
