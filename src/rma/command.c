#include "rma/command.h"

#include "copy/cma.h"

enum {
    ROUND_COMMANDS = 256,
    /* The kernel takes longer over a further iovec than over this many bytes. A gap of less than a
     * page is mapped if both of its neighbours are. */
    WIDEST_READ_GAP = 512,
};

void command_apply(const struct rma_command *command, void *target, void *result)
{
    struct update update = {.action = command->action};
    if (update.action == UPDATE_COMBINE)
        update_from_op(&update, object_find(command->op, OBJECT_OP),
                       object_find(command->element, OBJECT_DATATYPE));
    update_apply(&update, target, command->operand, result, command->bytes);
}

size_t commands_run_here(struct rma_commands commands, char *results)
{
    size_t bytes = 0;
    for (const struct rma_command *c = commands.first; c < commands.end; c = command_next(c))
        bytes += command_run_here(c, results + bytes);
    return bytes;
}

/* One end of a system call. */
struct io_vector {
    struct iovec list[ROUND_COMMANDS];
    int count;
    uintptr_t end; /* of the last */
};

static void io_vector_add(struct io_vector *vector, uintptr_t address, size_t bytes)
{
    if (vector->count > 0 && address == vector->end)
        vector->list[vector->count - 1].iov_len += bytes;
    else
        vector->list[vector->count++] = (struct iovec){(void *)address, bytes};
    vector->end = address + bytes;
}

/* A *round* is commands whose reads may all come before their writes, and so takes two system
 * calls however long it is. */
struct cma_round {
    struct rma_commands commands;
    char *copies[ROUND_COMMANDS]; /* where each command's bytes are read to, or NULL */
    struct io_vector local, remote;
};

static int move_vectors(struct cma_round *round, struct peer *target, enum cma_direction direction)
{
    int cause = cma_copy_vectors(target, direction, round->local.list, round->local.count,
                                 round->remote.list, round->remote.count);
    round->local.count = round->remote.count = 0;
    return cause;
}

/* Gives NULL if the scratch space is full. */
static char *plan_read(struct cma_round *round, const struct rma_command *command, char *scratch)
{
    uintptr_t copy = round->local.count > 0 ? round->local.end : (uintptr_t)scratch;
    uint64_t gap = round->remote.count > 0 ? command->address - round->remote.end : 0;
    gap = gap <= WIDEST_READ_GAP ? gap : 0;
    if (copy + gap + command->bytes > (uintptr_t)scratch + COMMANDS_BYTES)
        return NULL;
    io_vector_add(&round->local, copy, gap + command->bytes);
    io_vector_add(&round->remote, command->address - gap, gap + command->bytes);
    return (char *)(copy + gap);
}

/* Ends the round before a command that could read what an earlier one writes. */
static void plan_reads(struct cma_round *round, struct rma_commands commands, char *scratch)
{
    uint64_t written_from = UINT64_MAX, written_to = 0;
    const struct rma_command *c = commands.first;
    for (int i = 0; c < commands.end && i < ROUND_COMMANDS; c = command_next(c), i++) {
        uint64_t from = c->address, to = from + c->bytes;
        bool reads = c->action != UPDATE_REPLACE || c->result;
        if (reads && from < written_to && to > written_from)
            break;
        round->copies[i] = reads ? plan_read(round, c, scratch) : NULL;
        if (reads && !round->copies[i])
            break;
        if (c->action != UPDATE_NO_OP) {
            written_from = from < written_from ? from : written_from;
            written_to = to > written_to ? to : written_to;
        }
    }
    round->commands = (struct rma_commands){commands.first, c};
}

static bool writes(const struct rma_command *command, const char *old)
{
    if (old && command->action == UPDATE_COMPARE_AND_SWAP)
        return memcmp(old, command->operand + command->bytes, command->bytes) == 0;
    return command->action != UPDATE_NO_OP;
}

/* Writes skip every gap, since others may be changing what lies there. */
static void apply_and_plan_writes(struct cma_round *round)
{
    char **copy = round->copies;
    for (const struct rma_command *c = round->commands.first; c < round->commands.end;
         c = command_next(c), copy++) {
        if (writes(c, *copy)) {
            io_vector_add(&round->local, (uintptr_t)(*copy ? *copy : c->operand), c->bytes);
            io_vector_add(&round->remote, c->address, c->bytes);
        }
        if (*copy)
            command_apply(c, *copy, c->result);
    }
}

int commands_run_across(struct rma_commands *commands, struct peer *target, char *scratch)
{
    struct cma_round round;
    round.local.count = round.remote.count = 0;
    for (; commands->first < commands->end; commands->first = round.commands.end) {
        plan_reads(&round, *commands, scratch);
        TRY(move_vectors(&round, target, CMA_READ));
        apply_and_plan_writes(&round);
        TRY(move_vectors(&round, target, CMA_WRITE));
    }
    return 0;
}
