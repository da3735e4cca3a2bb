/* The pending one-sided accesses to one member of a window.
 *
 * A *touch* is one piece of an access. Touches lie in shared memory, in a treap ordered by their
 * starts. Each node also sums up its subtree: the furthest end, and a manner that conflicts with
 * whatever one of its touches would. So a search skips subtrees that lie elsewhere, and also those
 * with any number of harmless touches in the same place. The caller has a lock. */
#ifndef HEARTH_CHECK_TOUCHES_H
#define HEARTH_CHECK_TOUCHES_H

#include "check/pieces.h"
#include "shm/job.h"

/* Two touches of a byte conflict unless both only read, or both are atomic on the same element. */
struct touch_manner {
    bool writes;
    uint32_t element; /* 0 unless atomic; stands for the element's format and alignment */
};

struct touch {
    struct piece range; /* in bytes from the start of the member's memory */
    struct touch_manner manner;
    int origin;
    shared_address site;
};

struct touches {
    shared_address root;
    int64_t count;
};

/* One that conflicts with `touch`, or NULL. */
const struct touch *touches_find_conflict(const struct touches *touches, const struct touch *touch);

/* A *chain* lists touches that end together. It is 0 when empty. */
void touches_add(struct touches *touches, const struct touch *touch, shared_address *chain);
void touches_remove(struct touches *touches, shared_address *chain);

#endif
