/* One-sided operations, applied to the window and to its model. */
#include "arithmetic.h"
#include "pending.h"
#include "window.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_IN_SERIES = 5 };

enum kind { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP };

struct range {
    int target;
    MPI_Aint displacement;
    struct amount amount;
    struct layout layout;
    char *model;
};

struct access {
    enum kind kind;
    int origin;
    MPI_Op op;
    uint64_t key; /* of the operand */
    bool swaps;   /* whether a comparison is to succeed */
};

static int draw_rank(const struct window *window, const bool has_role[])
{
    size_t rank = below(PLAN, one_in(PLAN, 2) ? smaller(window->size, 3) : (size_t)window->size);
    while (!has_role[rank])
        rank = (rank + 1) % window->size;
    return (int)rank;
}

/* False if the target has no room left. */
static bool draw_range(struct window *window, bool is_single, struct range *range)
{
    range->target = draw_rank(window, window->is_target);
    struct part *part = &window->parts[range->target];
    size_t room = part->bytes - part->used;
    struct element element = window->element;
    range->amount = is_single ? (struct amount){element, 1}
                              : amount_draw(element, room / 2, (size_t)window->size);
    range->layout = is_single ? layout_plain(element) : layout_draw(PLAN, range->amount);
    size_t span = amount_bytes(range->amount) / range->layout.item_bytes * range->layout.extent;
    if (span >= room) {
        layout_free(&range->layout);
        return false;
    }
    range->displacement = MPI_Aint_add(part->base, (MPI_Aint)part->used / window->unit);
    range->model = part->model + part->used;
    part->used += span;
    return true;
}

#define TARGET(range)                                                                              \
    (range)->target, (range)->displacement,                                                        \
        (int)(amount_bytes((range)->amount) / (range)->layout.item_bytes), (range)->layout.type

/* Makes the call, or its twin that gives a request. */
#define CALL(plain, with_request, ...)                                                             \
    (request ? with_request(__VA_ARGS__, win, request) : plain(__VA_ARGS__, win))

static void call(MPI_Win win, const struct range *range, struct access access,
                 const struct pending *pending, MPI_Request *request)
{
    const struct buffer *out = pending->sent, *in = pending->received;
    MPI_Datatype type = range->amount.element.type;
    if (access.kind == PUT)
        CALL(MPI_Put, MPI_Rput, ARGUMENTS(out), TARGET(range));
    else if (access.kind == GET)
        CALL(MPI_Get, MPI_Rget, ARGUMENTS(in), TARGET(range));
    else if (access.kind == ACCUMULATE)
        CALL(MPI_Accumulate, MPI_Raccumulate, ARGUMENTS(out), TARGET(range), access.op);
    else if (access.kind == GET_ACCUMULATE)
        CALL(MPI_Get_accumulate, MPI_Rget_accumulate, ARGUMENTS(out), ARGUMENTS(in), TARGET(range),
             access.op);
    else if (access.kind == FETCH_AND_OP)
        MPI_Fetch_and_op(out->data, in->data, type, range->target, range->displacement, access.op,
                         win);
    else
        MPI_Compare_and_swap(out->data, pending->arrays, in->data, type, range->target,
                             range->displacement, win);
}

static void make(struct window *window, const struct range *range, struct access access,
                 const char *before)
{
    struct buffer *(*new_buffer)(struct amount) =
        access.kind >= FETCH_AND_OP ? buffer_plain : buffer_new;
    size_t bytes = amount_bytes(range->amount);
    struct pending *pending = pending_new(NULL, NULL);
    if (access.kind != GET)
        buffer_load(pending->sent = new_buffer(range->amount), 0, access.key, bytes);
    if (access.kind != PUT && access.kind != ACCUMULATE)
        buffer_expect_bytes(pending->received = new_buffer(range->amount), 0, before, bytes);
    if (access.kind == COMPARE_AND_SWAP) {
        char *compared = pending->arrays = memcpy(allocate(1, bytes), before, bytes);
        compared[below(OWN, bytes)] ^= access.swaps ? 0 : 1;
    }
    bool has_request = window->epoch >= LOCK_ALL && access.kind < FETCH_AND_OP && one_in(OWN, 3);
    call(window->win, range, access, pending, has_request ? &pending->request : NULL);
    if (has_request)
        pending_wait(pending);
    else
        window->unfinished[window->unfinished_count++] = pending;
}

static void apply(struct window *window, const struct range *range, struct access access)
{
    size_t bytes = amount_bytes(range->amount);
    char *values = allocate(bytes, 1), *operand = content_of(access.key, bytes);
    layout_gather(&range->layout, range->model, values, bytes);
    if (window->rank == access.origin)
        make(window, range, access, values);
    combine(access.op, range->amount, values, operand);
    layout_scatter(&range->layout, range->model, values, bytes);
    free(values);
    free(operand);
}

void accesses_retire(struct window *window)
{
    while (window->unfinished_count)
        pending_retire(window->unfinished[--window->unfinished_count], MPI_STATUS_IGNORE);
}

static void lock(struct window *window, int origin, int target)
{
    if (window->rank == origin && window->epoch == LOCKS)
        MPI_Win_lock(one_in(OWN, 2) ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, window->win);
}

static void unlock(struct window *window, int origin, int target)
{
    if (window->rank != origin || window->epoch < LOCK_ALL)
        return;
    if (window->epoch == LOCKS)
        MPI_Win_unlock(target, window->win);
    else if (one_in(OWN, 2))
        return;
    else
        (one_in(OWN, 2) ? MPI_Win_flush_all : MPI_Win_flush_local_all)(window->win);
    accesses_retire(window);
}

/* `op` is the one operation, apart from reading, that may meet others on the range. */
static struct access draw_access(enum kind kind, int origin, MPI_Op op)
{
    struct access access = {kind, origin, op, .key = roll(PLAN)};
    bool leaves_alone = one_in(PLAN, 3);
    access.swaps = !leaves_alone;
    if (kind == PUT || (kind == COMPARE_AND_SWAP && access.swaps))
        access.op = MPI_REPLACE;
    else if (kind == GET || (kind != ACCUMULATE && leaves_alone))
        access.op = MPI_NO_OP;
    return access;
}

/* One origin's accumulates take effect in order. Its puts and gets need a flush between them. */
static void access_in_series(struct window *window, const struct range *range, enum kind first)
{
    int origin = draw_rank(window, window->is_origin);
    MPI_Op op = one_in(PLAN, 3) ? MPI_REPLACE : operation_draw();
    bool is_atomic = first >= ACCUMULATE;
    size_t count = is_atomic || window->epoch >= LOCK_ALL ? between(PLAN, 1, MOST_IN_SERIES) : 1;
    lock(window, origin, range->target);
    for (enum kind kind = first; count--;) {
        apply(window, range, draw_access(kind, origin, op));
        if (count && !is_atomic && window->rank == origin)
            MPI_Win_flush(range->target, window->win);
        if (first != COMPARE_AND_SWAP)
            kind = is_atomic ? between(PLAN, ACCUMULATE, first) : between(PLAN, PUT, GET);
    }
    unlock(window, origin, range->target);
}

/* The operation commutes, so the order in which the origins arrive does not matter. */
static void accumulate_from_many(struct window *window, const struct range *range)
{
    MPI_Op op = operation_draw();
    for (size_t count = between(PLAN, 2, MOST_IN_SERIES); count; count--) {
        int origin = draw_rank(window, window->is_origin);
        lock(window, origin, range->target);
        apply(window, range, draw_access(ACCUMULATE, origin, op));
        unlock(window, origin, range->target);
    }
}

void access_some(struct window *window)
{
    static const enum kind kinds[] = {
        PUT, PUT, GET, GET, ACCUMULATE, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP};
    enum kind kind = PICK(PLAN, kinds);
    struct range range;
    if (!draw_range(window, kind >= FETCH_AND_OP, &range))
        return;
    if (kind == ACCUMULATE && one_in(PLAN, 2))
        accumulate_from_many(window, &range);
    else
        access_in_series(window, &range, kind);
    layout_free(&range.layout);
}

/* A value of any of the element types. */
union number {
    uint64_t widest;
    char bytes[sizeof(uint64_t)];
};

/* Returns the value before. Without atomics, only the lock keeps updates from being lost. */
static union number add_to_counter(struct window *window, const struct range *range,
                                   const void *addend, bool by_atomics)
{
    MPI_Datatype type = range->amount.element.type;
    union number before = {0}, after;
    MPI_Win_lock(by_atomics ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, range->target, 0, window->win);
    if (by_atomics) {
        MPI_Fetch_and_op(addend, &before, type, range->target, range->displacement, MPI_SUM,
                         window->win);
    } else {
        MPI_Get(&before, 1, type, TARGET(range), window->win);
        MPI_Win_flush(range->target, window->win);
        after = before;
        combine(MPI_SUM, range->amount, &after, addend);
        MPI_Put(&after, 1, type, TARGET(range), window->win);
    }
    MPI_Win_unlock(range->target, window->win);
    strand.tally.operations++;
    return before;
}

/* Between them, the ranks must have fetched each value that the counter went through. */
void access_counter(struct window *window)
{
    struct range range;
    if (!draw_range(window, true, &range))
        return;
    size_t turns = between(PLAN, 1, 1 + 60 / window->size);
    void *addend = content_of(roll(PLAN), sizeof(union number));
    uint64_t wanted = 0, seen = 0;
    for (size_t i = 0; i < turns * window->size; i++) {
        union number value = {0};
        memcpy(&value, range.model, window->element.width);
        wanted += mix(value.widest, 0);
        combine(MPI_SUM, range.amount, range.model, addend);
    }
    if (window->rank >= 0) {
        while (turns--)
            seen += mix(add_to_counter(window, &range, addend, one_in(OWN, 2)).widest, 0);
        MPI_Allreduce(MPI_IN_PLACE, &seen, 1, MPI_UINT64_T, MPI_SUM, window->comm);
        if (seen != wanted)
            wrong(strand.label, "some ranks fetched the same value of a counter, or a wrong one");
    }
    free(addend);
}
