/* What it takes to get a line: MESI coherence between the caches, and the links that lines cross.
 *
 *     core --port-- L3 ==in, out== package ==link== package
 *                                     `-- node's memory
 *
 * A request waits for its turn at the line, then takes the latency of its distance, plus the
 * longest backlog on its way. A write keeps the line to itself until it is done, so writers go one
 * by one. A read keeps it for a quarter of its latency, and reads within different L3s do not meet.
 */
#pragma once

#include "model/cache.h"
#include "model/counts.h"
#include "model/link.h"

enum { L3_TURNS = 1024 };

struct l3 {
    struct cache cache;
    struct link in, out;
    /* When it next serves a line that it was recently asked for, by a hash of the line. */
    struct turn {
        const struct line *line;
        ticks at;
    } turns[L3_TURNS];
};

struct private_cache {
    struct cache cache;
    struct link port;
};

struct fabric {
    struct hardware hardware;
    struct private_cache *cores;
    struct l3 *l3s;
    struct package {
        uint64_t l3s;
        struct link in;
    } * packages;
    struct link *nodes;
};

struct trip {
    ticks arrival, latency;
    enum count source;
};

/* A request takes half the latency to reach the line's holder, who can use the line until then. */
static inline ticks fabric_hold(ticks latency)
{
    return latency / 2;
}

void fabric_open(struct fabric *fabric, const struct hardware *hardware);

/* These take a private cache's copy. A read is of a line that the copy lacks, and gives it the line
 * at once. A write is of one that it does not own, in two steps: it joins the queue, and then takes
 * the line from the others, which is due half a latency before it arrives. */
struct trip fabric_read(struct fabric *fabric, struct copy *copy, int index, ticks now);
struct trip fabric_ask_to_write(struct fabric *fabric, struct copy *copy, int index, ticks now);
void fabric_take(struct copy *copy, int index, struct trip trip);
/* The latency from the last core that has asked to write the line, or 0. */
ticks fabric_latency_from_writer(const struct fabric *fabric, const struct copy *copy, int index);
/* A non-temporal store, which leaves the line in memory alone. */
struct trip fabric_write_to_memory(struct fabric *fabric, struct copy *copy, int index, ticks now);

/* The kernel has cleared a new page on this core. */
void fabric_clear_page(struct fabric *fabric, struct copy *copy, ticks now);
/* The page goes back to the kernel. */
void fabric_forget_page(struct page *page);
