#include "rma/command.h"

#include "shm/cross_copy.h"

enum { RUN_COMMANDS = 128 };

static void apply(const struct command *command, void *target, void *result)
{
    struct update update = {.action = command->action};
    if (update.action == ACTION_COMBINE)
        update_from_op(&update, object_find(command->op, OBJECT_OP),
                       object_find(command->element, OBJECT_DATATYPE));
    update_apply(&update, target, command->operand, result, command->bytes);
}

void commands_run_here(struct commands commands, char *results)
{
    for (const struct command *c = commands.first; c < commands.end; c = command_next(c)) {
        apply(c, (void *)(uintptr_t)c->address, c->result ? results : NULL);
        results += c->result ? c->bytes : 0;
    }
}

void commands_take_results(struct commands commands, const char *results)
{
    for (const struct command *c = commands.first; c < commands.end; c = command_next(c))
        if (c->result) {
            update_copy(c->result, results, c->bytes);
            results += c->bytes;
        }
}

/* The pieces of one system call. */
struct transfer {
    struct iovec local[RUN_COMMANDS], remote[RUN_COMMANDS];
    int count;
};

static void transfer_add(struct transfer *transfer, const struct command *command,
                         const void *local)
{
    transfer->local[transfer->count] = (struct iovec){(void *)local, command->bytes};
    transfer->remote[transfer->count++] =
        (struct iovec){(void *)(uintptr_t)command->address, command->bytes};
}

static int transfer_make(struct transfer *transfer, struct peer *target,
                         enum cross_direction direction)
{
    return cross_copy_pieces(target, direction, transfer->local, transfer->count, transfer->remote,
                             transfer->count);
}

static bool reads(const struct command *command)
{
    return command->action != ACTION_REPLACE || command->result;
}

static size_t scratch_bytes(const struct command *command)
{
    return reads(command) ? command->bytes : 0;
}

/* A *run* is commands whose reads may all come before their writes, and so takes two system calls
 * however long it is. It ends before a command that could read what an earlier one writes. */
static const struct command *find_end_of_run(struct commands commands)
{
    uint64_t written_from = UINT64_MAX, written_to = 0, scratch = 0;
    const struct command *c = commands.first;
    for (int count = 0; c < commands.end && count < RUN_COMMANDS; c = command_next(c), count++) {
        uint64_t from = c->address, to = from + c->bytes;
        scratch += scratch_bytes(c);
        if (scratch > COMMANDS_BYTES || (reads(c) && from < written_to && to > written_from))
            break;
        if (c->action != ACTION_KEEP) {
            written_from = from < written_from ? from : written_from;
            written_to = to > written_to ? to : written_to;
        }
    }
    return c;
}

static int read_run(struct commands run, struct peer *target, char *scratch)
{
    struct transfer transfer;
    transfer.count = 0;
    for (const struct command *c = run.first; c < run.end; c = command_next(c)) {
        if (reads(c))
            transfer_add(&transfer, c, scratch);
        scratch += scratch_bytes(c);
    }
    return transfer_make(&transfer, target, CROSS_READ);
}

static bool writes(const struct command *command, const char *old)
{
    if (command->action == ACTION_SWAP_IF_EQUAL)
        return memcmp(old, command->operand + command->bytes, command->bytes) == 0;
    return command->action != ACTION_KEEP;
}

static int write_run(struct commands run, struct peer *target, char *scratch)
{
    struct transfer transfer;
    transfer.count = 0;
    for (const struct command *c = run.first; c < run.end; c = command_next(c)) {
        if (writes(c, scratch))
            transfer_add(&transfer, c, reads(c) ? scratch : c->operand);
        if (reads(c))
            apply(c, scratch, c->result);
        scratch += scratch_bytes(c);
    }
    return transfer_make(&transfer, target, CROSS_WRITE);
}

int commands_run_across(struct commands commands, struct peer *target, char *scratch)
{
    while (commands.first < commands.end) {
        struct commands run = {commands.first, find_end_of_run(commands)};
        TRY(read_run(run, target, scratch));
        TRY(write_run(run, target, scratch));
        commands.first = run.end;
    }
    return 0;
}
