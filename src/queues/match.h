/* The matching engine's two queues: *posted* receives and *unexpected* messages.
 *
 * Each is a list in arrival order. The oldest entry that fits is the match, and usually that is the
 * first, which costs a few comparisons. A short queue is scanned. A deep one gets a hash *index*
 * from each key to its entries, oldest first; entries join it only when a search needs them to, so
 * in-order traffic never hashes, and any search takes constant amortised time.
 *
 * A receive has one of four *patterns*, by which of source and tag are wildcards. A message can
 * match four posted keys: look each up, and take the lowest sequence number. A receive can match
 * many message keys: so each pattern has an index of messages with its wildcard fields blanked. */
#ifndef HEARTH_QUEUES_MATCH_H
#define HEARTH_QUEUES_MATCH_H

#include "base/compiler.h"
#include "base/counter.h"
#include "base/list.h"

#include <mpi.h>

struct match_key {
    uint64_t context;
    int32_t source, tag;
};

enum { MATCH_ANY_SOURCE = 1, MATCH_ANY_TAG = 2, MATCH_PATTERNS = 4 };

struct match_entry {
    struct list order;
    struct match_key key;
    uint64_t sequence;
};

/* An entry's place in one index. The oldest entry of a key stands for the rest in the bucket. */
struct match_node {
    struct list same_key;
    struct match_node *next_key;
    struct match_node **link; /* what points to it in the bucket, or NULL if it is not the oldest */
};

/* An entry's nodes lie before it, the one for pattern 0 nearest. So the commonest node, the entry
 * and what follows it share few cache lines. */
struct posted_entry {
    struct match_node node;
    struct match_entry entry;
};

struct unexpected_entry {
    struct match_node nodes[MATCH_PATTERNS];
    struct match_entry entry;
};

struct match_index {
    struct match_node **buckets;
    size_t bucket_count, key_count; /* the first is a power of two */
    uint64_t indexed_below;         /* entries with lower sequence numbers are in the index */
};

struct match_queue {
    struct list order;
    struct counter depth;
    uint64_t next_sequence;
    uint64_t indexed_below; /* the highest of any index */
    unsigned patterns_seen; /* a bit for each that an indexed entry ever had */
    unsigned indexes_used;  /* a bit for each */
    struct match_index indexes[MATCH_PATTERNS];
};

void match_queue_open(struct match_queue *queue);
void match_queue_close(struct match_queue *queue);

struct posted_entry *match_search_posted(struct match_queue *posted, struct match_key message);
struct unexpected_entry *match_search_unexpected(struct match_queue *unexpected,
                                                 struct match_key receive);
void match_unindex(struct match_queue *queue, struct match_entry *entry);

static inline int match_pattern(struct match_key receive)
{
    return (receive.source == MPI_ANY_SOURCE) * MATCH_ANY_SOURCE +
           (receive.tag == MPI_ANY_TAG) * MATCH_ANY_TAG;
}

static inline bool match_fits(struct match_key receive, struct match_key message)
{
    return receive.context == message.context &&
           (receive.source == message.source || receive.source == MPI_ANY_SOURCE) &&
           (receive.tag == message.tag || receive.tag == MPI_ANY_TAG);
}

static inline bool match_is_empty(const struct match_queue *queue)
{
    return list_is_empty(&queue->order);
}

static inline struct match_entry *match_entry_at(struct list *order)
{
    return CONTAINER_OF(order, struct match_entry, order);
}

static inline void match_append(struct match_queue *queue, struct match_entry *entry,
                                struct match_key key)
{
    entry->key = key;
    entry->sequence = queue->next_sequence++;
    list_append(&queue->order, &entry->order);
    counter_add(&queue->depth, 1);
}

static inline void match_post(struct match_queue *posted, struct posted_entry *receive,
                              struct match_key key)
{
    match_append(posted, &receive->entry, key);
}

static inline void match_keep(struct match_queue *unexpected, struct unexpected_entry *message,
                              struct match_key key)
{
    match_append(unexpected, &message->entry, key);
}

static inline void match_remove(struct match_queue *queue, struct match_entry *entry)
{
    if (unlikely(entry->sequence < queue->indexed_below))
        match_unindex(queue, entry);
    list_remove(&entry->order);
    counter_add(&queue->depth, -1);
}

/* The oldest receive that the message fits, or NULL. It stays in the queue. */
static inline struct posted_entry *match_find_posted(struct match_queue *posted,
                                                     struct match_key message)
{
    if (match_is_empty(posted))
        return NULL;
    struct match_entry *first = match_entry_at(posted->order.next);
    return likely(match_fits(first->key, message)) ? CONTAINER_OF(first, struct posted_entry, entry)
                                                   : match_search_posted(posted, message);
}

/* The oldest message that fits the receive, or NULL. It stays in the queue. */
static inline struct unexpected_entry *match_find_unexpected(struct match_queue *unexpected,
                                                             struct match_key receive)
{
    if (match_is_empty(unexpected))
        return NULL;
    struct match_entry *first = match_entry_at(unexpected->order.next);
    return match_fits(receive, first->key) ? CONTAINER_OF(first, struct unexpected_entry, entry)
                                           : match_search_unexpected(unexpected, receive);
}

#endif
