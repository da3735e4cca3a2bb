/* The program's buffers in one operation.
 *
 * From an operation's start to its completion, MPI *holds* them. Their bounds are checked at both
 * ends (bounds.h). Under --check, those that MPI writes are claimed meanwhile (claims.h), and those
 * that it reads must come back with the same checksum.
 *
 * A request ends the hold, or else a *scope*: a list of what one later call completes, such as a
 * window's flush. Where there are both, the first to come ends it. */
#ifndef HEARTH_CHECK_BUFFERS_H
#define HEARTH_CHECK_BUFFERS_H

#include "base/list.h"
#include "check/claims.h"
#include "observe/finding.h"

enum buffer_use {
    BUFFER_READ,
    BUFFER_WRITTEN,
    BUFFER_RECEIVES, /* written as far as data arrives. Only --check wants all of it in bounds. */
};

struct buffer {
    struct payload payload;
    enum buffer_use use;
    bool has_checksum, is_out_of_bounds;
    uint64_t checksum;
};

struct buffers {
    const struct site *site; /* NULL without --check */
    struct buffer *list;
    int count;
    bool is_one_sided;       /* see buffers_expect_fetch */
    bool blocks_may_overlap; /* one another */
    bool belongs_to_scope;   /* which destroys it */
    bool are_held;
    struct list in_scope;
    struct claimant claimant;
};

struct buffers *buffers_create(const struct site *site);
/* Passes over an empty payload, and retains the datatype. */
void buffers_add(struct buffers *buffers, struct payload payload, enum buffer_use use);
/* Ends a hold unchecked. Takes NULL. */
void buffers_destroy(struct buffers *buffers);

/* For a one-sided operation, whose result will get exactly so many bytes. Under --check they must
 * be there when the hold starts. */
void buffers_expect_fetch(struct buffers *buffers, int64_t bytes);

/* Before any operation starts. */
void buffers_check_bounds(struct buffers *buffers);

/* For a blocking call, which needs no hold: before it, and after it with the bytes that arrived. */
void buffers_check_overlap(struct buffers *buffers);
void buffers_check_arrival(const struct buffers *buffers, int64_t arrived);

/* `scope` may be NULL. Releasing what is not held does nothing. */
void buffers_hold(struct buffers *buffers, struct list *scope);
void buffers_release(struct buffers *buffers, int64_t arrived);
/* For an operation whose completion will not be seen: checks only the room for what may arrive. */
void buffers_abandon(struct buffers *buffers, int64_t arriving);

void buffers_release_scope(struct list *scope, int64_t arrived);
void buffers_abandon_scope(struct list *scope);
/* The site of the oldest operation in the scope, or NULL. */
const struct site *buffers_site_in_scope(struct list *scope);

#endif
