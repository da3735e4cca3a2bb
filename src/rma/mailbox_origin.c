#include "rma/mailbox_origin.h"

#include "base/clock.h"
#include "base/settings.h"
#include "base/valgrind.h"
#include "wait/spin.h"

enum {
    SPINS_PER_CLOCK_READING = 32,
    MISSES_PER_WAKE = 8,
    /* System calls are slower by the byte too, so each this much adds the timeout once more. */
    BYTES_PER_TIMEOUT = 8 * KIB,
    MAILBOX_CHUNK_BYTES = COMMANDS_BYTES / 2,
};

static void post(struct mailbox *mailbox, uint16_t offset, uint32_t bytes, bool is_brief)
{
    mailbox->is_brief = is_brief;
    mailbox->offset = offset;
    mailbox->commands_bytes = bytes;
    /* Pairs with the acquire in posted_number. */
    atomic_store_explicit(&mailbox->posted, mailbox->last_number + 1, memory_order_release);
    mailbox->last_number++;
    mailbox->last_was_brief = is_brief;
}

static size_t post_commands(struct mailbox *mailbox, struct rma_commands commands)
{
    _Static_assert(BRIEF_BYTES < 2 * sizeof(struct rma_command), "two commands are never brief");
    size_t bytes = (const char *)commands.end - (const char *)commands.first;
    if (bytes <= COPY_SMALL_BYTES)
        copy_small(mailbox->commands, commands.first, bytes);
    else
        update_put(mailbox->commands, commands.first, bytes);
    post(mailbox, 0, bytes, bytes <= BRIEF_BYTES && commands.first->bytes <= BRIEF_BYTES);
    memcheck_mark_initialised(mailbox->commands, BRIEF_BYTES); /* for a brief answer */
    return bytes;
}

static bool is_answered(struct mailbox *mailbox)
{
    _Atomic uint64_t *answer =
        mailbox->last_was_brief ? &mailbox->answered_briefly : &mailbox->answered;
    return atomic_load_explicit(answer, memory_order_acquire) == mailbox->last_number;
}

static void take_results(const struct mailbox *mailbox, struct rma_commands commands)
{
    commands_take_results(commands, mailbox->last_was_brief ? mailbox->commands : mailbox->results);
}

/* When ranks share cores, the target is most likely not running. */
static int64_t timeout(void)
{
    return wait_is_oversubscribed ? 0 : settings.window_patience_microseconds * MICROSECOND;
}

static bool spin_for_answer(struct mailbox *mailbox, int64_t bytes)
{
    for (int64_t deadline = 0;;) {
        int polls = SPINS_PER_CLOCK_READING;
        while (!is_answered(mailbox) && spin_again(&polls))
            continue;
        if (is_answered(mailbox))
            return true;
        int64_t now = clock_now();
        if (!deadline)
            deadline = now + timeout() * (1 + bytes / BYTES_PER_TIMEOUT);
        if (now >= deadline)
            return false;
    }
}

static void await_answer(struct mailbox *mailbox)
{
    struct wait wait = brief_wait();
    while (!is_answered(mailbox))
        progress_wait(&wait);
}

/* Waits for the answer, or else takes back what was posted and returns false. */
static bool is_accepted(struct mailbox *mailbox, int64_t bytes)
{
    if (spin_for_answer(mailbox, bytes))
        return true;
    if (mailbox_take_ownership(mailbox, mailbox->last_number))
        return false;
    await_answer(mailbox);
    return true;
}

/* False from a take-back until the target next polls: a busy target costs one wait, not many. */
static bool seems_attentive(struct mailbox *mailbox)
{
    return is_answered(mailbox) ||
           atomic_load_explicit(&mailbox->missed, memory_order_relaxed) == mailbox->last_number;
}

/* Takes the spinlock if a request is worth posting. */
static bool begin_request(struct mailbox *mailbox, struct peer *target)
{
    if (!timeout() || !spinlock_try(&mailbox->lock))
        return false;
    if (likely(seems_attentive(mailbox)))
        return true;
    if (++mailbox->misses % MISSES_PER_WAKE == 0)
        peer_wake(target); /* it may be asleep inside MPI, and this much traffic is worth a wake */
    spinlock_release(&mailbox->lock);
    return false;
}

bool mailbox_try_commands(struct mailbox *mailbox, struct peer *target,
                          struct rma_commands commands)
{
    if (!begin_request(mailbox, target))
        return false;
    bool has_run = is_accepted(mailbox, post_commands(mailbox, commands));
    if (has_run)
        take_results(mailbox, commands);
    spinlock_release(&mailbox->lock);
    return has_run;
}

void mailbox_run_commands(struct mailbox *mailbox, struct peer *target,
                          struct rma_commands commands)
{
    spinlock_take(&mailbox->lock);
    post_commands(mailbox, commands);
    if (!timeout() || !spin_for_answer(mailbox, 0)) {
        mailbox_ring(mailbox);
        peer_wake(target); /* it has no helper thread if it could not start one */
    }
    await_answer(mailbox);
    take_results(mailbox, commands);
    spinlock_release(&mailbox->lock);
}

struct mailbox_chunk {
    struct rma_operation operation; /* of no bytes after the last */
    uint16_t offset;                /* in the mailbox */
};

static struct mailbox_chunk write_chunk(struct mailbox *mailbox, enum copy_kernel kernel,
                                        const struct rma_operation *whole, int64_t from)
{
    /* The operand starts a line. */
    size_t operand = offsetof(struct mailbox, commands) + sizeof(struct rma_command);
    struct mailbox_chunk it = {rma_operation_part(whole, from, MAILBOX_CHUNK_BYTES),
                               LINE_PAIR - operand % LINE_PAIR +
                                   from / MAILBOX_CHUNK_BYTES % 2 * MAILBOX_HALF};
    struct rma_command *command = (void *)(mailbox->commands + it.offset);
    if (it.operation.bytes > 0)
        command_describe(command, &it.operation);
    if (it.operation.bytes > 0 && whole->update->action != UPDATE_NO_OP)
        copy_with(kernel, command->operand, it.operation.operand, it.operation.bytes);
    return it;
}

static void post_chunk(struct mailbox *mailbox, const struct mailbox_chunk *it)
{
    if (it->operation.bytes > 0)
        post(mailbox, it->offset, command_size(it->operation.update->action, it->operation.bytes),
             false);
}

int64_t mailbox_try_chunks(struct mailbox *mailbox, struct peer *target,
                           const struct rma_operation *operation)
{
    if (!begin_request(mailbox, target))
        return 0;
    int64_t done = 0;
    enum copy_kernel kernel = copy_plan_fill_kernel(
        operation->bytes, distance_to(target, NULL, operation->bytes), &settings);
    struct mailbox_chunk posted = write_chunk(mailbox, kernel, operation, 0);
    post_chunk(mailbox, &posted);
    while (done < operation->bytes) {
        struct mailbox_chunk next =
            write_chunk(mailbox, kernel, operation, done + posted.operation.bytes);
        if (!is_accepted(mailbox, posted.operation.bytes))
            break;
        post_chunk(mailbox, &next);
        if (operation->result)
            copy_bytes(posted.operation.result, mailbox->results + posted.offset,
                       posted.operation.bytes);
        done += posted.operation.bytes;
        posted = next;
    }
    spinlock_release(&mailbox->lock);
    return done;
}
