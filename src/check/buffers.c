#include "check/buffers.h"

#include "base/asan.h"
#include "base/fork.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/thread.h"
#include "base/valgrind.h"
#include "check/bounds.h"
#include "check/finding.h"
#include "check/pieces.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One epoch may have any number of one-sided operations, for which the program keeps nothing. */
enum { MOST_IN_SCOPES = 1 << 20 };

/* For the claims, the scopes, and all that changes in what is held. */
FORK_SAFE_MUTEX(lock);
static int64_t count_in_scopes;

/* NOLINTBEGIN(bugprone-macro-parentheses): `buffer` is a name to declare */
#define FOR_EACH_BUFFER(buffer, buffers)                                                           \
    for (struct buffer *buffer = (buffers)->list; buffer != (buffers)->list + (buffers)->count;    \
         buffer++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct buffers *buffers_create(const struct site *site)
{
    struct buffers *buffers = memory_zeroed(1, sizeof *buffers);
    buffers->site = site;
    buffers->list = memory_new(sizeof *buffers->list);
    list_init(&buffers->in_scope);
    return buffers;
}

void buffers_add(struct buffers *buffers, struct payload payload, enum buffer_use use)
{
    int count = buffers->count;
    if (payload.bytes == 0)
        return;
    if (count > 0 && (count & (count - 1)) == 0)
        buffers->list = memory_resize(buffers->list, 2 * (size_t)count, sizeof *buffers->list);
    buffers->list[buffers->count++] = (struct buffer){payload_retain(&payload), .use = use};
}

void buffers_expect_fetch(struct buffers *buffers, int64_t bytes)
{
    buffers->is_one_sided = true;
    FOR_EACH_BUFFER (buffer, buffers)
        if (buffer->use == BUFFER_RECEIVES && bytes > 0 && bytes <= buffer->payload.bytes) {
            buffer->use = BUFFER_WRITTEN;
            buffer->payload.bytes = bytes;
        }
}

static void free_buffers(struct buffers *buffers)
{
    FOR_EACH_BUFFER (buffer, buffers)
        payload_release(&buffer->payload);
    free(buffers->list);
    free(buffers);
}

/* Bounds. */

static bool is_in_bounds(const struct buffer *buffer, int64_t arrived)
{
    struct payload used = buffer->payload;
    if (buffer->use == BUFFER_RECEIVES)
        used.bytes = min64(used.bytes, arrived);
    return bounds_check(&used, buffer->use != BUFFER_READ);
}

void buffers_check_bounds(struct buffers *buffers)
{
    FOR_EACH_BUFFER (buffer, buffers)
        buffer->is_out_of_bounds = !is_in_bounds(buffer, settings.check ? INT64_MAX : 0);
}

void buffers_check_arrival(const struct buffers *buffers, int64_t arrived)
{
    FOR_EACH_BUFFER (buffer, buffers)
        if (buffer->use == BUFFER_RECEIVES && !settings.check)
            is_in_bounds(buffer, arrived);
}

/* Overlap. */

static void report_overlap(const struct buffers *buffers, const struct buffer *buffer,
                           struct overlap overlap)
{
    const struct buffers *other = CONTAINER_OF(overlap.claimant, struct buffers, claimant);
    bool is_read = buffer->use == BUFFER_READ;
    struct finding finding = {0};
    if (other == buffers) {
        finding_add_actor(&finding, own_peer, -1, buffers->site,
                          " receives into address %#" PRIxPTR " %s", overlap.address,
                          is_read ? "and also sends from it" : "twice");
        finding_post(&finding, RULE_BUFFER_OVERLAP,
                     "Give each byte that a call receives a place of its own, apart from those "
                     "that it sends. Check the counts, the displacements and the datatype.",
                     "the buffers of one call overlap");
        return;
    }
    finding_add_actor(&finding, own_peer, -1, other->site,
                      " receives into address %#" PRIxPTR ", and has not been completed",
                      overlap.address);
    finding_add_actor(&finding, own_peer, -1, buffers->site, " %s the same address",
                      is_read ? "sends from" : "receives into");
    finding_post(&finding, RULE_BUFFER_OVERLAP,
                 "Use separate buffers, or complete the first operation before the second starts.",
                 "a buffer is used while a receive into it is pending");
}

/* Benchmarks and test suites receive data that they do not want into one buffer, many times at
 * once. A program that wanted the data would not work, even by luck. */
static bool is_same_sink(const struct buffer *buffer, const struct buffers *other)
{
    const struct buffer *theirs = &other->list[other->count - 1];
    if (memcmp(&buffer->payload, &theirs->payload, sizeof buffer->payload) != 0)
        return false;
    if (buffer->has_checksum && theirs->has_checksum)
        return buffer->checksum == theirs->checksum;
    return buffer->use == BUFFER_RECEIVES && theirs->use == BUFFER_RECEIVES;
}

static bool claim_written(struct buffers *buffers, struct buffer *buffer)
{
    struct overlap overlap = claims_add(&buffers->claimant, &buffer->payload);
    if (!overlap.claimant)
        return true;
    const struct buffers *other = CONTAINER_OF(overlap.claimant, struct buffers, claimant);
    bool is_let_pass = other == buffers ? buffers->blocks_may_overlap
                                        : buffers->are_held && is_same_sink(buffer, other);
    buffer->has_checksum = false;
    if (!is_let_pass)
        report_overlap(buffers, buffer, overlap);
    return is_let_pass;
}

/* Programs fetch into the operand of an atomic operation, and every MPI lets them. */
static bool check_read(const struct buffers *buffers, const struct buffer *buffer)
{
    struct overlap overlap = claims_find(&buffer->payload);
    if (!overlap.claimant || (buffers->is_one_sided && overlap.claimant == &buffers->claimant))
        return true;
    report_overlap(buffers, buffer, overlap);
    return false;
}

/* Reports the first overlap only. */
static void claim(struct buffers *buffers)
{
    FOR_EACH_BUFFER (buffer, buffers)
        if (buffer->use != BUFFER_READ && !claim_written(buffers, buffer))
            return;
    FOR_EACH_BUFFER (buffer, buffers)
        if (buffer->use == BUFFER_READ && !check_read(buffers, buffer))
            return;
}

void buffers_check_overlap(struct buffers *buffers)
{
    if (!settings.check)
        return;
    pthread_mutex_lock(&lock);
    claim(buffers);
    claims_drop(&buffers->claimant);
    pthread_mutex_unlock(&lock);
}

/* Changes. */

/* In independent lanes, for speed; and with no call of memcpy, which a sanitizer would check. */
static uint64_t add_piece(uint64_t sum, struct piece piece)
{
    typedef uint64_t loose_word __attribute__((aligned(1)));
    uintptr_t at = piece.start;
    uint64_t second = 0, third = 0, fourth = 0;
    for (; piece.end - at >= 4 * sizeof sum; at += 4 * sizeof sum) {
        const loose_word *words = (const loose_word *)at;
        sum = hash_add_word(sum, words[0]);
        second = hash_add_word(second, words[1]);
        third = hash_add_word(third, words[2]);
        fourth = hash_add_word(fourth, words[3]);
    }
    if (at != piece.start)
        sum = hash_add_word(hash_add_word(hash_add_word(sum, second), third), fourth);
    for (; piece.end - at >= sizeof sum; at += sizeof sum)
        sum = hash_add_word(sum, *(const loose_word *)at);
    for (; at != piece.end; at++)
        sum = hash_add_word(sum, *(const unsigned char *)at);
    return sum;
}

static uint64_t checksum_of(const struct payload *payload)
{
    uint64_t sum = 0;
    struct piece_walk walk = piece_walk_of(payload, INT64_MAX);
    for (struct piece piece; piece_walk_next(&walk, &piece);)
        sum = add_piece(sum, piece);
    memcheck_mark_initialised(&sum, sizeof sum); /* a program may send padding */
    return sum;
}

/* Freeing a large buffer unmaps it, or its end, and reading it then would crash. */
static const char *fate_of(const struct buffer *buffer)
{
    struct piece around = piece_around(&buffer->payload);
    const char *why_gone = bounds_why_gone(buffer->has_checksum ? around.end - 1 : around.start);
    if (why_gone || !buffer->has_checksum)
        return why_gone;
    return checksum_of(&buffer->payload) == buffer->checksum ? NULL : "changed";
}

static void check_unchanged(const struct buffers *buffers, const struct buffer *buffer)
{
    const char *fate = fate_of(buffer);
    if (!fate)
        return;
    bool is_read = buffer->use == BUFFER_READ;
    struct finding finding = {0};
    struct site completion;
    site_capture(&completion, this_thread.call);
    finding_add_actor(&finding, own_peer, -1, buffers->site, " %s address %#" PRIxPTR,
                      is_read ? "sends from" : "receives into",
                      piece_around(&buffer->payload).start);
    finding_add_actor(&finding, own_peer, -1, &completion,
                      " completes that, and finds the buffer %s", fate);
    finding_post(&finding, RULE_BUFFER_CHANGED,
                 "Complete the operation before you change or free its buffer, or give it a copy.",
                 "a %s buffer was changed or freed while its operation was pending",
                 is_read ? "send" : "receive");
}

/* Holding. */

static void begin_hold(struct buffers *buffers, struct list *scope)
{
    buffers->are_held = true;
    count_in_scopes += buffers->belongs_to_scope;
    if (scope)
        list_append(scope, &buffers->in_scope);
    if (!settings.check)
        return;
    FOR_EACH_BUFFER (buffer, buffers) {
        buffer->has_checksum =
            !buffer->is_out_of_bounds && (buffer->use == BUFFER_READ || buffers->is_one_sided);
        if (buffer->has_checksum)
            buffer->checksum = checksum_of(&buffer->payload);
    }
    claim(buffers);
}

static void end_hold(struct buffers *buffers)
{
    count_in_scopes -= buffers->are_held && buffers->belongs_to_scope;
    buffers->are_held = false;
    claims_drop(&buffers->claimant);
    list_remove(&buffers->in_scope);
    list_init(&buffers->in_scope);
}

/* A one-sided operand has long been used, and test suites let its block end before the epoch. */
static bool is_still_in_bounds(const struct buffers *buffers, const struct buffer *buffer,
                               int64_t arrived)
{
    return (buffers->is_one_sided && buffer->use == BUFFER_READ &&
            asan_is_out_of_scope((void *)piece_around(&buffer->payload).start)) ||
           is_in_bounds(buffer, arrived);
}

static void check_at_completion(const struct buffers *buffers, int64_t arrived)
{
    FOR_EACH_BUFFER (buffer, buffers) {
        bool is_used = buffer->use != BUFFER_RECEIVES || arrived > 0;
        if (is_used && !buffer->is_out_of_bounds && is_still_in_bounds(buffers, buffer, arrived) &&
            settings.check)
            check_unchanged(buffers, buffer);
    }
}

void buffers_hold(struct buffers *buffers, struct list *scope)
{
    pthread_mutex_lock(&lock);
    bool has_room = !buffers->belongs_to_scope || count_in_scopes < MOST_IN_SCOPES;
    if (has_room)
        begin_hold(buffers, scope);
    pthread_mutex_unlock(&lock);
    if (!has_room)
        free_buffers(buffers);
}

void buffers_release(struct buffers *buffers, int64_t arrived)
{
    pthread_mutex_lock(&lock);
    if (buffers->are_held)
        check_at_completion(buffers, arrived);
    end_hold(buffers);
    pthread_mutex_unlock(&lock);
}

void buffers_abandon(struct buffers *buffers, int64_t arriving)
{
    pthread_mutex_lock(&lock);
    if (buffers->are_held)
        buffers_check_arrival(buffers, arriving);
    end_hold(buffers);
    pthread_mutex_unlock(&lock);
}

void buffers_destroy(struct buffers *buffers)
{
    if (!buffers)
        return;
    buffers_abandon(buffers, 0);
    free_buffers(buffers);
}

/* Scopes. */

static struct buffers *oldest_in(struct list *scope)
{
    return list_is_empty(scope) ? NULL : CONTAINER_OF(scope->next, struct buffers, in_scope);
}

/* Returns one for the caller to free without the lock, or NULL once the scope is empty. */
static struct buffers *end_some(struct list *scope, bool checks, int64_t arrived)
{
    struct buffers *buffers;
    pthread_mutex_lock(&lock);
    while ((buffers = oldest_in(scope))) {
        if (checks)
            check_at_completion(buffers, arrived);
        end_hold(buffers);
        if (buffers->belongs_to_scope)
            break;
    }
    pthread_mutex_unlock(&lock);
    return buffers;
}

void buffers_release_scope(struct list *scope, int64_t arrived)
{
    for (struct buffers *ended; (ended = end_some(scope, true, arrived));)
        free_buffers(ended);
}

void buffers_abandon_scope(struct list *scope)
{
    for (struct buffers *ended; (ended = end_some(scope, false, 0));)
        free_buffers(ended);
}

const struct site *buffers_site_in_scope(struct list *scope)
{
    pthread_mutex_lock(&lock);
    const struct site *site = list_is_empty(scope) ? NULL : oldest_in(scope)->site;
    pthread_mutex_unlock(&lock);
    return site;
}
