#include "check/windows.h"

#include "base/memory.h"
#include "base/settings.h"
#include "check/bounds.h"
#include "check/collectives.h"
#include "check/finding.h"
#include "check/kept_sites.h"
#include "check/touches.h"
#include "coll/coll.h"
#include "object/comm_title.h"
#include "shm/heap.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* What each member keeps in shared memory. Written by all, under the lock. */
struct exposure {
    struct spinlock lock;
    struct touches touches;    /* after a fence or a start */
    int64_t count_under_locks; /* of all origins' touches */
    shared_address active_chain;
    shared_address no_put_site; /* of the call that opened the epoch with MPI_MODE_NOPUT, or 0 */
};

struct target_notes {
    struct list scope;
    /* This origin's touches under a lock. The lock of the target's exposure guards them. */
    struct touches touches;
    shared_address fetching_chain, updating_chain;
};

struct window_notes {
    struct comm_extension extension;
    const struct site *made_at;
    int rank, size;
    /* Since its last exposure: whether this rank has ended a lock, and the count of locks on it. */
    atomic_bool has_used_locks;
    uint64_t locks_before;
    struct comm *comm; /* for comparing collective calls. NULL, like the next, if none are */
    shared_address *exposures; /* by rank */
    struct target_notes targets[];
};

static struct window_notes *notes_of(const struct win *win)
{
    return (struct window_notes *)win->comm->extensions[COMM_CHECKS];
}

static struct exposure *lock_exposure(const struct window_notes *notes, int rank)
{
    struct exposure *exposure = job_at(own_job, notes->exposures[rank]);
    spinlock_take(&exposure->lock);
    return exposure;
}

/* Every epoch has ended, so no touch is left. */
static void destroy_notes(struct comm_extension *extension)
{
    struct window_notes *notes = (struct window_notes *)extension;
    for (int rank = 0; rank < notes->size; rank++)
        buffers_abandon_scope(&notes->targets[rank].scope);
    if (notes->comm) {
        heap_free(own_job, notes->exposures[notes->rank], sizeof(struct exposure));
        comm_release(notes->comm);
    }
    free(notes->exposures);
    free(notes);
}

void windows_adopt(struct win *win, const struct site *site)
{
    struct window_notes *notes =
        memory_zeroed(1, sizeof *notes + win->size * sizeof *notes->targets);
    notes->extension.destroy = destroy_notes;
    notes->made_at = site;
    notes->rank = win->rank;
    notes->size = win->size;
    if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        bounds_add_block(win->base, win->bytes);
    for (int rank = 0; rank < win->size; rank++)
        list_init(&notes->targets[rank].scope);
    win->comm->extensions[COMM_CHECKS] = &notes->extension;
    notes->comm = collectives_make_comm(win->comm);
    if (!notes->comm)
        return;
    shared_address own = heap_require(
        heap_allocate_zeroed(own_job, HEAP_RECORDS, sizeof(struct exposure), NODE_ANY));
    notes->exposures = memory_zeroed(win->size, sizeof own);
    coll_allgather(notes->comm, &own, notes->exposures, sizeof own);
}

struct list *windows_scope(struct win *win, int rank)
{
    return &notes_of(win)->targets[rank].scope;
}

/* The window's memory. */

static void check_not_gone(const void *base, const struct site *site)
{
    const char *why_gone = site ? bounds_why_gone((uintptr_t)base) : NULL;
    if (!why_gone)
        return;
    struct finding finding = {0};
    finding_add_actor(&finding, own_peer, -1, site, " finds the memory at address %p %s", base,
                      why_gone);
    finding_post(&finding, RULE_WINDOW_MEMORY,
                 "Allocate the memory before the window is made, and keep it until MPI_Win_free.",
                 "a window's memory does not exist");
}

void windows_check_memory(const void *base, int64_t bytes, const struct site *site)
{
    if (bounds_check_bytes(base, bytes, true))
        check_not_gone(base, site);
}

static bool has_programs_memory(const struct win *win)
{
    return win->flavor == MPI_WIN_FLAVOR_CREATE && win->base && win->bytes > 0;
}

/* Memory that is freed, or whose function has returned, is gone from its first byte on. */
static void check_memory_remains(const struct win *win, const struct site *site)
{
    if (has_programs_memory(win) && bounds_check_bytes(win->base, 1, true))
        check_not_gone(win->base, site);
}

static uint64_t locks_requested(const struct win *win)
{
    return atomic_load_explicit(&win->own->lock.requests, memory_order_relaxed);
}

/* Programs free the memory just before the window. That is safe only once all accesses are known
 * to be over, and with locks MPI_Win_free is what makes sure of that. */
static void check_memory_at_end(const struct win *win, const struct site *site)
{
    const struct window_notes *notes = notes_of(win);
    if (atomic_load_explicit(&notes->has_used_locks, memory_order_relaxed) ||
        locks_requested(win) != notes->locks_before)
        check_memory_remains(win, site);
    else if (has_programs_memory(win) && bounds_is_in_ended_frame((uintptr_t)win->base))
        check_not_gone(win->base, site);
}

/* Operations. */

void windows_check_types(const struct window_operation *operation, const struct datatype *type,
                         int64_t bytes)
{
    struct digest at_origin = digest_of(type, bytes);
    struct digest at_target = digest_of(operation->target.type, bytes);
    if (digests_match(&at_origin, &at_target))
        return;
    struct finding finding = {0};
    finding_add_actor(&finding, own_peer, -1, operation->site,
                      " has %s at the origin and %s at the target",
                      digest_describe(&at_origin).text, digest_describe(&at_target).text);
    finding_post(&finding, RULE_WINDOW_TYPE,
                 "Give both ends the same predefined types in the same order. MPI_BYTE matches "
                 "only MPI_BYTE; MPI_PACKED matches anything.",
                 "a one-sided operation on %s has other types at its two ends",
                 window_title(operation->win->comm).text);
}

static void add_toucher(struct finding *finding, const struct win *win, const struct touch *touch)
{
    const struct touch_manner *manner = &touch->manner;
    finding_add_actor(finding, win_peer(win, touch->origin), touch->origin,
                      job_at(own_job, touch->site), " %s%s bytes %" PRIuPTR " to %" PRIuPTR,
                      manner->element ? "atomically " : "", manner->writes ? "writes" : "reads",
                      touch->range.start, touch->range.end - 1);
}

/* The lower rank comes first, so that the report is the same whichever came first. */
static void report_conflict(const struct window_operation *operation, const struct touch *earlier,
                            const struct touch *later)
{
    bool is_in_order = earlier->origin <= later->origin;
    struct finding finding = {0};
    add_toucher(&finding, operation->win, is_in_order ? earlier : later);
    add_toucher(&finding, operation->win, is_in_order ? later : earlier);
    finding_post(&finding, RULE_WINDOW_CONFLICT,
                 "Complete one before the other starts, with a fence, a flush or an unlock. Or "
                 "make both accumulates, on the same elements of the same predefined type.",
                 "one-sided operations conflict in rank %d's part of %s", operation->target.rank,
                 window_title(operation->win->comm).text);
}

static void report_put(const struct window_operation *operation, const struct touch *touch,
                       shared_address no_put_site)
{
    int rank = operation->target.rank;
    struct finding finding = {0};
    finding_add_actor(&finding, win_peer(operation->win, rank), rank, job_at(own_job, no_put_site),
                      " with MPI_MODE_NOPUT");
    add_toucher(&finding, operation->win, touch);
    finding_post(&finding, RULE_WINDOW_ASSERT, "Leave MPI_MODE_NOPUT out at that target.",
                 "rank %d's part of %s is updated, although it asserted that it would not be", rank,
                 window_title(operation->win->comm).text);
}

/* A pair's members are pieces of their own, so it has no alignment to tell. */
static uint32_t element_of(const struct datatype *element, uintptr_t start)
{
    uint32_t alignment = element->type_class == CLASS_PAIR ? 0 : start % element->size;
    return element->operand + OPERAND_COUNT * alignment;
}

static bool is_in_active_epoch(const struct win *win)
{
    return epoch_of(win) == EPOCH_FENCE_USED || epoch_of(win) == EPOCH_STARTED;
}

/* NULL for a fetch with a request, which is complete whenever the program waits for that. */
static shared_address *chain_for(const struct window_operation *operation,
                                 struct exposure *exposure)
{
    struct target_notes *target = &notes_of(operation->win)->targets[operation->target.rank];
    if (operation->fetches && operation->has_request)
        return NULL;
    if (is_in_active_epoch(operation->win))
        return &exposure->active_chain;
    return operation->fetches ? &target->fetching_chain : &target->updating_chain;
}

static struct payload place_of(const struct window_operation *operation)
{
    const struct location *target = &operation->target;
    uintptr_t start =
        (uintptr_t)target->displacement * operation->win->targets[target->rank].disp_unit;
    struct payload place = payload_of((void *)start, target->count, target->type);
    place.bytes = operation->bytes;
    return place;
}

/* Stops at the first conflict, and then leaves the two touches in `touch` and `other`. */
static bool add_touches(const struct window_operation *operation, struct exposure *exposure,
                        struct touch *touch, struct touch *other)
{
    bool is_active = is_in_active_epoch(operation->win);
    struct touches *touches =
        is_active ? &exposure->touches
                  : &notes_of(operation->win)->targets[operation->target.rank].touches;
    shared_address *chain = chain_for(operation, exposure);
    struct payload place = place_of(operation);
    struct piece_walk walk = piece_walk_of(&place, MOST_PIECES_OF_PAYLOAD);
    while (piece_walk_next(&walk, &touch->range)) {
        if (operation->is_atomic)
            touch->manner.element = element_of(operation->target.type->uniform, touch->range.start);
        const struct touch *found = touches_find_conflict(touches, touch);
        if (found) {
            *other = *found;
            return false;
        }
        if (chain && exposure->touches.count + exposure->count_under_locks < MOST_PIECES_KEPT) {
            touches_add(touches, touch, chain);
            exposure->count_under_locks += !is_active;
        }
    }
    return true;
}

void windows_check_conflicts(const struct window_operation *operation)
{
    const struct window_notes *notes = notes_of(operation->win);
    if (!notes->exposures || operation->bytes == 0)
        return;
    struct touch other, touch = {.manner.writes = operation->writes,
                                 .origin = notes->rank,
                                 .site = site_share(operation->site)};
    struct exposure *exposure = lock_exposure(notes, operation->target.rank);
    bool is_free = add_touches(operation, exposure, &touch, &other);
    shared_address no_put_site = exposure->no_put_site;
    spinlock_release(&exposure->lock);
    if (!is_free)
        report_conflict(operation, &other, &touch);
    if (no_put_site && operation->writes && is_in_active_epoch(operation->win))
        report_put(operation, &touch, no_put_site);
}

/* Synchronisation. */

void windows_before_flush(struct win *win, int rank, bool is_local)
{
    struct window_notes *notes = notes_of(win);
    struct target_notes *target = &notes->targets[rank];
    if (epoch_of(win) != EPOCH_STARTED)
        atomic_store_explicit(&notes->has_used_locks, true, memory_order_relaxed);
    buffers_release_scope(&target->scope, 0);
    if (!notes->exposures)
        return;
    struct exposure *exposure = lock_exposure(notes, rank);
    int64_t count_before = target->touches.count;
    touches_remove(&target->touches, &target->fetching_chain);
    if (!is_local)
        touches_remove(&target->touches, &target->updating_chain);
    exposure->count_under_locks -= count_before - target->touches.count;
    spinlock_release(&exposure->lock);
}

/* Ends the exposure epoch that was open, if any. */
static void expose(struct win *win, int assertions, const struct site *site)
{
    struct window_notes *notes = notes_of(win);
    atomic_store_explicit(&notes->has_used_locks, false, memory_order_relaxed);
    notes->locks_before = locks_requested(win);
    if (!notes->exposures)
        return;
    shared_address no_put_site = assertions & MPI_MODE_NOPUT ? site_share(site) : 0;
    struct exposure *exposure = lock_exposure(notes, notes->rank);
    touches_remove(&exposure->touches, &exposure->active_chain);
    exposure->no_put_site = no_put_site;
    spinlock_release(&exposure->lock);
}

/* Returns once all members have called. */
static void compare_calls(struct win *win, const struct site *site, const char *terms)
{
    struct comm *comm = notes_of(win)->comm;
    if (!comm)
        return;
    snprintf(comm->name, sizeof comm->name, "%s", window_title(win->comm).text);
    collectives_check_terms(comm, site, terms, true);
}

/* The assertions that all members must share. */
static const char *terms_of_fence(int assertions)
{
    if (assertions & MPI_MODE_NOPRECEDE)
        return assertions & MPI_MODE_NOSUCCEED ? "MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED"
                                               : "MPI_MODE_NOPRECEDE but no MPI_MODE_NOSUCCEED";
    return assertions & MPI_MODE_NOSUCCEED ? "MPI_MODE_NOSUCCEED but no MPI_MODE_NOPRECEDE"
                                           : "neither MPI_MODE_NOPRECEDE nor MPI_MODE_NOSUCCEED";
}

static void report_preceding(const struct win *win, const struct site *site)
{
    struct finding finding = {0};
    finding_add_actor(&finding, own_peer, win->rank, site, " with MPI_MODE_NOPRECEDE");
    finding_post(&finding, RULE_WINDOW_ASSERT, "Leave MPI_MODE_NOPRECEDE out, on every rank.",
                 "a fence on %s completes operations, although it asserts that there are none",
                 window_title(win->comm).text);
}

/* After the comparison all have added their touches, and until the fence itself none adds more. */
void windows_before_fence(struct win *win, int assertions, const struct site *site)
{
    if (site && assertions & MPI_MODE_NOPRECEDE && epoch_of(win) == EPOCH_FENCE_USED)
        report_preceding(win, site);
    for (int rank = 0; rank < win->size; rank++)
        buffers_release_scope(windows_scope(win, rank), 0);
    check_memory_remains(win, site);
    compare_calls(win, site, terms_of_fence(assertions));
    expose(win, assertions, site);
}

void windows_before_free(struct win *win, const struct site *site)
{
    compare_calls(win, site, "");
    check_memory_at_end(win, site);
    if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE && win->bytes > 0)
        bounds_remove_block(win->base);
    expose(win, 0, site);
}

void windows_before_post(struct win *win, int assertions, const struct site *site)
{
    check_memory_remains(win, site);
    expose(win, assertions, site);
}

void windows_after_exposure(struct win *win)
{
    check_memory_remains(win, NULL);
    expose(win, 0, NULL);
}

void windows_check_none_is_left(const char *call)
{
    for (uintptr_t index = OBJECT_FIRST_INDEX; index < object_index_end(); index++) {
        const struct win *win = object_find(index, OBJECT_WIN);
        if (!win)
            continue;
        struct finding finding = {0};
        finding_add_actor(&finding, own_peer, -1, notes_of(win)->made_at, " made it");
        finding_post(&finding, RULE_WINDOW_LEFT,
                     "Free every window with MPI_Win_free, which ends the accesses to it.",
                     "rank %d reached %s without freeing %s", peer_rank_in_job(own_peer), call,
                     window_title(win->comm).text);
    }
}
