#include "rma/handover.h"

#include "copy/streaming.h"

enum { PROBED_BYTES = 32 * KIB }; /* below this, a probe costs more than it can save */

void handover_copy_large(char *to, const char *from, size_t bytes)
{
    size_t witness = bytes / 2 - ((uintptr_t)to + bytes / 2) % CACHE_LINE,
           rest = witness + CACHE_LINE;
    if (bytes < PROBED_BYTES || !streaming_pays_at(to + witness)) {
        copy_near_bytes(to, from, bytes);
        return;
    }
    streaming_copy(to, from, witness);
    memcpy(to + witness, from + witness, CACHE_LINE);
    streaming_copy(to + rest, from + rest, bytes - rest);
}
