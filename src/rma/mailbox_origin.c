#include "rma/mailbox_origin.h"

#include "base/clock.h"
#include "base/settings.h"
#include "base/valgrind.h"
#include "copy/distance.h"
#include "p2p/plan.h"
#include "wait/spin.h"

enum {
    SPINS_PER_CLOCK_READING = 32,
    MISSES_PER_WAKE = 8,
    /* System calls are slower by the byte too, so each this much adds the timeout once more. */
    BYTES_PER_TIMEOUT = 8 * KIB,
    MAILBOX_CHUNK_BYTES = COMMANDS_BYTES / 2,
};

struct mailbox_request {
    const struct mailbox_route *route;
    struct mailbox_slot *slot;
    uint64_t ticket;
};

/* Whether the origin of the ticket `back` before this one has left its slot. */
static inline bool has_left(const struct mailbox_request *request, uint64_t back)
{
    struct mailbox_slot *slot = mailbox_slot(request->route->mailbox, request->ticket - back);
    /* Pairs with the release in leave_slot. */
    return atomic_load_explicit(&slot->finished, memory_order_acquire) + back > request->ticket;
}

static NOINLINE void await_slot(struct mailbox_request request)
{
    struct wait wait = brief_wait();
    while (!has_left(&request, request.route->mailbox->slot_mask + 1))
        progress_wait(&wait);
}

ALWAYS_INLINE struct mailbox_request take_slot(const struct mailbox_route *route)
{
    struct mailbox *mailbox = route->mailbox;
    uint64_t ticket = atomic_fetch_add_explicit(&mailbox->next_ticket, 1, memory_order_relaxed);
    struct mailbox_request request = {route, mailbox_slot(mailbox, ticket), ticket};
    if (unlikely(!has_left(&request, mailbox->slot_mask + 1)))
        await_slot(request);
    return request;
}

static void leave_slot(const struct mailbox_request *request)
{
    atomic_store_explicit(&request->slot->finished, request->ticket + 1, memory_order_release);
}

static void post(const struct mailbox_request *request, uint32_t commands_bytes, bool is_bulk,
                 uint16_t bulk_offset)
{
    struct mailbox_slot *slot = request->slot;
    slot->member = request->route->member;
    slot->holds_gate = request->route->needs_gate;
    slot->completing = request->route->completing;
    slot->commands_bytes = commands_bytes;
    slot->is_bulk = is_bulk;
    if (is_bulk)
        slot->bulk_offset = bulk_offset;
    /* Pairs with the acquire in mailbox_is_posted. */
    atomic_store_explicit(&slot->state, slot_state(request->ticket, SLOT_POSTED),
                          memory_order_release);
}

static enum slot_phase phase_of(const struct mailbox_request *request)
{
    /* Pairs with the release in slot_reply. */
    return atomic_load_explicit(&request->slot->state, memory_order_acquire) % SLOT_PHASES;
}

/* When ranks share cores, the target is most likely not running. */
static int64_t timeout(void)
{
    return wait_is_oversubscribed ? 0 : settings.window_patience_microseconds * MICROSECOND;
}

static bool is_absent(const struct mailbox *mailbox)
{
    return atomic_load_explicit(&mailbox->is_absent, memory_order_relaxed);
}

static void note_absence(struct mailbox *mailbox)
{
    atomic_store_explicit(&mailbox->is_absent, true, memory_order_relaxed);
}

ALWAYS_INLINE enum slot_phase spin_for_reply(const struct mailbox_request *request)
{
    enum slot_phase phase;
    int polls = SPINS_PER_CLOCK_READING;
    while ((phase = phase_of(request)) == SLOT_POSTED && spin_again(&polls))
        continue;
    return phase;
}

/* Time counts only at the front of the queue, however long that is. */
static bool times_out(const struct mailbox_request *request, int64_t bytes)
{
    struct wait wait = brief_wait();
    while (phase_of(request) == SLOT_POSTED && !has_left(request, 1))
        progress_wait(&wait);
    if (phase_of(request) != SLOT_POSTED)
        return false;
    if (!timeout())
        return true;
    int64_t deadline = clock_now() + timeout() * (1 + bytes / BYTES_PER_TIMEOUT);
    while (!is_absent(request->route->mailbox) && clock_now() < deadline)
        if (spin_for_reply(request) != SLOT_POSTED)
            return false;
    return true;
}

/* Those behind would otherwise have to give up one after another. */
static void refuse_queue(struct mailbox *mailbox, uint64_t first)
{
    unsigned count = mailbox_take_ownership(mailbox, first, MAILBOX_MOST_SLOTS);
    if (count > 0)
        note_absence(mailbox);
    for (uint64_t ticket = first; ticket < first + count; ticket++)
        slot_reply(mailbox_slot(mailbox, ticket), ticket, SLOT_REFUSED);
}

static void give_up_on_polling(const struct mailbox_request *request)
{
    const struct mailbox_route *route = request->route;
    if (route->must_run) {
        note_absence(route->mailbox);
        mailbox_ring(route->mailbox);
        peer_wake(route->target); /* it has no helper thread if it could not start one */
    } else {
        refuse_queue(route->mailbox, request->ticket);
    }
}

static NOINLINE enum slot_phase await_late_reply(struct mailbox_request request, int64_t bytes)
{
    if (times_out(&request, bytes))
        give_up_on_polling(&request);
    struct wait wait = brief_wait();
    while (phase_of(&request) == SLOT_POSTED)
        progress_wait(&wait);
    return phase_of(&request);
}

/* Returns true if the commands have run. */
ALWAYS_INLINE bool await_outcome(const struct mailbox_request *request, int64_t bytes)
{
    enum slot_phase phase = likely(timeout()) ? spin_for_reply(request) : SLOT_POSTED;
    if (unlikely(phase == SLOT_POSTED))
        phase = await_late_reply(*request, bytes);
    return phase == SLOT_ANSWERED;
}

bool mailbox_is_available(const struct mailbox_route *route)
{
    return route->must_run || (timeout() && !is_absent(route->mailbox));
}

/* An absent target may be asleep inside MPI, and some traffic is worth a wake-up. */
static bool is_worth_posting(const struct mailbox_route *route)
{
    static atomic_uint misses;
    if (likely(mailbox_is_available(route)))
        return true;
    if (timeout() &&
        atomic_fetch_add_explicit(&misses, 1, memory_order_relaxed) % MISSES_PER_WAKE == 0)
        peer_wake(route->target);
    return false;
}

/* Origins copy large data sooner side by side, with system calls, than the target would for one
 * after another. But accumulates take turns in either way. */
static bool take_bulk_area(const struct mailbox_route *route)
{
    struct spinlock *lock = &route->mailbox->bulk_lock;
    if (!route->must_run && !route->needs_gate)
        return spinlock_try_if_free(lock);
    spinlock_take(lock);
    if (mailbox_is_available(route))
        return true;
    spinlock_release(lock);
    return false;
}

static bool run_in_slot(const struct mailbox_route *route, struct rma_commands commands,
                        size_t bytes, size_t results_bytes)
{
    struct mailbox_request request = take_slot(route);
    copy_any(request.slot->data, commands.first, bytes);
    post(&request, bytes, false, 0);
    memcheck_mark_initialised(request.slot->data, bytes); /* for the results */
    bool has_run = await_outcome(&request, bytes);
    if (has_run && results_bytes)
        commands_take_results(commands, request.slot->data);
    leave_slot(&request);
    return has_run;
}

static enum copy_kernel fill_kernel(const struct mailbox_route *route, int64_t bytes)
{
    /* The target wrote this line when it last took a request. */
    enum distance distance = distance_to(route->target, &route->mailbox->next_to_own, bytes);
    return copy_plan_fill_kernel(bytes, distance, &settings);
}

static NOINLINE bool run_in_bulk(const struct mailbox_route *route, struct rma_commands commands,
                                 size_t bytes)
{
    struct mailbox *mailbox = route->mailbox;
    if (!take_bulk_area(route))
        return false;
    enum copy_kernel kernel = fill_kernel(route, (int64_t)bytes);
    /* First, since its atomic instruction would wait for the copy's stores. */
    struct mailbox_request request = take_slot(route);
    copy_with(kernel, mailbox->bulk_commands, commands.first, bytes);
    post(&request, bytes, true, 0);
    bool has_run = await_outcome(&request, bytes);
    leave_slot(&request);
    if (has_run)
        commands_take_results(commands, mailbox->bulk_results);
    /* The lines come back meanwhile, and not when the next delivery needs them. */
    prefetch_range_for_writing(mailbox->bulk_commands,
                               min64((int64_t)bytes, BULK_PREFETCHED_BYTES));
    spinlock_release(&mailbox->bulk_lock);
    return has_run;
}

bool mailbox_run(const struct mailbox_route *route, struct rma_commands commands,
                 size_t results_bytes)
{
    size_t bytes = (const char *)commands.end - (const char *)commands.first;
    if (unlikely(!is_worth_posting(route)))
        return false;
    return likely(bytes <= SLOT_BYTES && results_bytes <= SLOT_BYTES)
               ? run_in_slot(route, commands, bytes, results_bytes)
               : run_in_bulk(route, commands, bytes);
}

struct mailbox_chunk {
    struct rma_operation operation; /* of no bytes after the last */
    uint16_t offset;                /* in the bulk area */
    struct mailbox_request request; /* once it is posted */
};

static struct mailbox_chunk write_chunk(struct mailbox *mailbox, enum copy_kernel kernel,
                                        const struct rma_operation *whole, int64_t from)
{
    struct mailbox_chunk it = {.operation = rma_operation_part(whole, from, MAILBOX_CHUNK_BYTES),
                               .offset = LINE_PAIR - sizeof(struct rma_command) +
                                         from / MAILBOX_CHUNK_BYTES % 2 * BULK_HALF};
    struct rma_command *command = (void *)(mailbox->bulk_commands + it.offset);
    if (it.operation.bytes > 0)
        command_describe(command, &it.operation);
    if (it.operation.bytes > 0 && whole->update->action != UPDATE_NO_OP)
        copy_with(kernel, command->operand, it.operation.operand, it.operation.bytes);
    return it;
}

static void post_chunk(const struct mailbox_route *route, struct mailbox_chunk *it)
{
    if (it->operation.bytes == 0)
        return;
    it->request = take_slot(route);
    post(&it->request, command_size(it->operation.update->action, it->operation.bytes), true,
         it->offset);
}

static bool finish_chunk(const struct mailbox_chunk *it)
{
    bool has_run = await_outcome(&it->request, it->operation.bytes);
    leave_slot(&it->request);
    return has_run;
}

int64_t mailbox_run_chunks(const struct mailbox_route *route, const struct rma_operation *operation)
{
    struct mailbox *mailbox = route->mailbox;
    if (!is_worth_posting(route) || !take_bulk_area(route))
        return 0;
    int64_t done = 0;
    enum copy_kernel kernel = fill_kernel(route, operation->bytes);
    struct mailbox_chunk posted = write_chunk(mailbox, kernel, operation, 0);
    post_chunk(route, &posted);
    while (posted.operation.bytes > 0) {
        struct mailbox_chunk next =
            write_chunk(mailbox, kernel, operation, done + posted.operation.bytes);
        if (!finish_chunk(&posted))
            break;
        post_chunk(route, &next);
        if (operation->result)
            copy_bytes(posted.operation.result, mailbox->bulk_results + posted.offset,
                       posted.operation.bytes);
        done += posted.operation.bytes;
        posted = next;
    }
    spinlock_release(&mailbox->bulk_lock);
    return done;
}
