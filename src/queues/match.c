#include "queues/match.h"

#include "base/memory.h"

#include <stdlib.h>

enum { SCANNED_DEPTH = 8, FIRST_BUCKETS = 64, TAGS_PER_RUN = 64 };

/* Posted receives are indexed by their keys as they stand, wildcards and all. */
enum { LITERAL = 0 };

void match_queue_open(struct match_queue *queue)
{
    *queue = (struct match_queue){0};
    list_init(&queue->order);
}

void match_queue_close(struct match_queue *queue)
{
    for (int pattern = 0; pattern < MATCH_PATTERNS; pattern++)
        free(queue->indexes[pattern].buckets);
}

static struct match_key blanked(struct match_key key, int pattern)
{
    if (pattern & MATCH_ANY_SOURCE)
        key.source = MPI_ANY_SOURCE;
    if (pattern & MATCH_ANY_TAG)
        key.tag = MPI_ANY_TAG;
    return key;
}

static bool keys_equal(struct match_key a, struct match_key b)
{
    return a.tag == b.tag && a.source == b.source && a.context == b.context;
}

static_assert(offsetof(struct posted_entry, entry) == sizeof(struct match_node) &&
                  offsetof(struct unexpected_entry, entry) ==
                      MATCH_PATTERNS * sizeof(struct match_node),
              "nothing lies between an entry and its nodes");

static struct match_node *node_of(struct match_entry *entry, int pattern)
{
    return (struct match_node *)entry - 1 - pattern;
}

static struct match_entry *entry_of(struct match_node *node, int pattern)
{
    return (struct match_entry *)(node + 1 + pattern);
}

static struct posted_entry *as_posted(struct match_entry *entry)
{
    return entry ? CONTAINER_OF(entry, struct posted_entry, entry) : NULL;
}

static struct unexpected_entry *as_unexpected(struct match_entry *entry)
{
    return entry ? CONTAINER_OF(entry, struct unexpected_entry, entry) : NULL;
}

static struct match_key key_of(struct match_node *node, int pattern)
{
    return blanked(entry_of(node, pattern)->key, pattern);
}

/* Programs number their tags in runs. A run keeps its order among the buckets, and so takes few
 * cache lines. */
static struct match_node **bucket_of(const struct match_index *index, struct match_key key)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
    uint32_t tag = (uint32_t)key.tag;
    uint64_t hash = (key.context + ((uint64_t)(uint32_t)key.source << 32)) * golden;
    hash = ((hash ^ hash >> 32) + tag / TAGS_PER_RUN) * golden;
    hash >>= 64 - __builtin_ctzll(index->bucket_count);
    return &index->buckets[(hash + tag % TAGS_PER_RUN) & (index->bucket_count - 1)];
}

/* Makes `link` lead to `node`, which may be NULL. */
static void point(struct match_node **link, struct match_node *node)
{
    *link = node;
    if (node)
        node->link = link;
}

/* The link that leads to the key's oldest node, or the null link at the end of its bucket. */
static inline struct match_node **locate(const struct match_index *index, int pattern,
                                         struct match_key key)
{
    struct match_node **link = bucket_of(index, key);
    while (*link && !keys_equal(key_of(*link, pattern), key))
        link = &(*link)->next_key;
    return link;
}

static NOINLINE void grow_index(struct match_index *index, int pattern)
{
    struct match_index old = *index;
    index->bucket_count = old.bucket_count ? 4 * old.bucket_count : FIRST_BUCKETS;
    index->buckets = memory_zeroed(index->bucket_count, sizeof *index->buckets);
    for (size_t i = 0; i < old.bucket_count; i++)
        for (struct match_node *node = old.buckets[i], *next; node; node = next) {
            struct match_node **bucket = bucket_of(index, key_of(node, pattern));
            next = node->next_key;
            point(&node->next_key, *bucket);
            point(bucket, node);
        }
    free(old.buckets);
}

ALWAYS_INLINE void index_entry(struct match_index *index, int pattern, struct match_entry *entry)
{
    if (2 * index->key_count >= index->bucket_count)
        grow_index(index, pattern);
    struct match_node *node = node_of(entry, pattern);
    struct match_node **link = locate(index, pattern, blanked(entry->key, pattern));
    if (*link) {
        list_append(&(*link)->same_key, &node->same_key);
        node->link = NULL;
        return;
    }
    list_init(&node->same_key);
    node->next_key = NULL;
    point(link, node);
    index->key_count++;
}

static inline void unindex_node(struct match_index *index, struct match_node *node)
{
    if (list_is_empty(&node->same_key)) {
        point(node->link, node->next_key);
        index->key_count--;
        return;
    }
    if (node->link) {
        struct match_node *heir = CONTAINER_OF(node->same_key.next, struct match_node, same_key);
        point(node->link, heir);
        point(&heir->next_key, node->next_key);
    }
    list_remove(&node->same_key);
}

void match_unindex(struct match_queue *queue, struct match_entry *entry)
{
    if (likely(queue->indexes_used == 1U << LITERAL)) {
        unindex_node(&queue->indexes[LITERAL], node_of(entry, LITERAL));
        return;
    }
    for (unsigned used = queue->indexes_used; used; used &= used - 1) {
        int pattern = __builtin_ctz(used);
        if (entry->sequence < queue->indexes[pattern].indexed_below)
            unindex_node(&queue->indexes[pattern], node_of(entry, pattern));
    }
}

/* The queue is not empty. */
static struct list *first_unindexed(struct match_queue *queue, const struct match_index *index)
{
    struct list *at = queue->order.next;
    if (match_entry_at(at)->sequence >= index->indexed_below)
        return at;
    for (at = queue->order.previous; match_entry_at(at)->sequence >= index->indexed_below;)
        at = at->previous;
    return at->next;
}

ALWAYS_INLINE void index_from(struct match_queue *queue, int pattern, struct list *at)
{
    unsigned patterns_seen = queue->patterns_seen;
    for (; at != &queue->order; at = at->next) {
        patterns_seen |= 1U << match_pattern(match_entry_at(at)->key);
        index_entry(&queue->indexes[pattern], pattern, match_entry_at(at));
    }
    queue->patterns_seen = patterns_seen;
}

static NOINLINE void index_new_entries(struct match_queue *queue, int pattern)
{
    struct match_index *index = &queue->indexes[pattern];
    struct list *first = first_unindexed(queue, index);
    /* Spelling out the commonest pattern lets the compiler drop the blanking. */
    if (likely(pattern == LITERAL))
        index_from(queue, LITERAL, first);
    else
        index_from(queue, pattern, first);
    queue->indexes_used |= 1U << pattern;
    queue->indexed_below = index->indexed_below = queue->next_sequence;
}

static inline bool has_caught_up(const struct match_queue *queue, int pattern)
{
    return queue->indexes[pattern].indexed_below == queue->next_sequence;
}

static inline void catch_up(struct match_queue *queue, int pattern)
{
    if (!has_caught_up(queue, pattern))
        index_new_entries(queue, pattern);
}

/* The queue is not empty, and the index has caught up. */
static inline struct match_entry *look_up(struct match_queue *queue, int pattern,
                                          struct match_key key)
{
    struct match_node *node = *locate(&queue->indexes[pattern], pattern, key);
    return node ? entry_of(node, pattern) : NULL;
}

struct posted_entry *match_search_posted(struct match_queue *posted, struct match_key message)
{
    struct match_entry *oldest = NULL;
    if (counter_read(&posted->depth) <= SCANNED_DEPTH) {
        for (struct list *at = posted->order.next; !oldest && at != &posted->order; at = at->next)
            if (match_fits(match_entry_at(at)->key, message))
                oldest = match_entry_at(at);
        return as_posted(oldest);
    }
    catch_up(posted, LITERAL);
    for (unsigned patterns = posted->patterns_seen; patterns; patterns &= patterns - 1) {
        struct match_entry *entry =
            look_up(posted, LITERAL, blanked(message, __builtin_ctz(patterns)));
        if (entry && (!oldest || entry->sequence < oldest->sequence))
            oldest = entry;
    }
    return as_posted(oldest);
}

static struct match_entry *scan_unexpected(struct match_queue *unexpected, struct match_key receive)
{
    for (struct list *at = unexpected->order.next; at != &unexpected->order; at = at->next)
        if (match_fits(receive, match_entry_at(at)->key))
            return match_entry_at(at);
    return NULL;
}

static NOINLINE struct match_entry *search_unexpected(struct match_queue *unexpected,
                                                      struct match_key receive)
{
    int pattern = match_pattern(receive);
    if (counter_read(&unexpected->depth) <= SCANNED_DEPTH)
        return scan_unexpected(unexpected, receive);
    catch_up(unexpected, pattern);
    return look_up(unexpected, pattern, receive);
}

struct unexpected_entry *match_search_unexpected(struct match_queue *unexpected,
                                                 struct match_key receive)
{
    bool is_ready = (receive.source | receive.tag) >= 0 && has_caught_up(unexpected, LITERAL);
    return as_unexpected(is_ready ? look_up(unexpected, LITERAL, receive)
                                  : search_unexpected(unexpected, receive));
}
