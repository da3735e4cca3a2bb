#include "rma/command.h"

#include "copy/cma.h"

enum {
    STRETCH_COMMANDS = 256,
    /* The kernel takes longer over a further piece than over this many bytes. A gap of less than a
     * page is mapped if both of its neighbours are. */
    WIDEST_READ_GAP = 512,
};

static void apply(const struct command *command, void *target, void *result)
{
    struct update update = {.action = command->action};
    if (update.action == ACTION_COMBINE)
        update_from_op(&update, object_find(command->op, OBJECT_OP),
                       object_find(command->element, OBJECT_DATATYPE));
    update_apply(&update, target, command->operand, result, command->bytes);
}

void command_run_here(const struct command *command, char *result)
{
    void *target = (void *)(uintptr_t)command->address;
    if (command->result)
        update_put(result, target, command->bytes);
    if (command->action == ACTION_REPLACE)
        update_copy(target, command->operand, command->bytes);
    else if (command->action != ACTION_KEEP)
        apply(command, target, NULL);
}

void commands_run_here(struct commands commands, char *results)
{
    for (const struct command *c = commands.first; c < commands.end; c = command_next(c)) {
        command_run_here(c, results);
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

/* One end of a system call. */
struct pieces {
    struct iovec list[STRETCH_COMMANDS];
    int count;
    uintptr_t end; /* of the last */
};

static void pieces_add(struct pieces *pieces, uintptr_t address, size_t bytes)
{
    if (pieces->count > 0 && address == pieces->end)
        pieces->list[pieces->count - 1].iov_len += bytes;
    else
        pieces->list[pieces->count++] = (struct iovec){(void *)address, bytes};
    pieces->end = address + bytes;
}

/* A *stretch* is commands whose reads may all come before their writes, and so takes two system
 * calls however long it is. */
struct stretch {
    struct commands commands;
    char *copies[STRETCH_COMMANDS]; /* where each command's bytes are read to, or NULL */
    struct pieces local, remote;
};

static int move_pieces(struct stretch *stretch, struct peer *target, enum cma_direction direction)
{
    int cause = cma_copy_vectors(target, direction, stretch->local.list, stretch->local.count,
                                 stretch->remote.list, stretch->remote.count);
    stretch->local.count = stretch->remote.count = 0;
    return cause;
}

/* Gives NULL if the scratch space is full. */
static char *plan_read(struct stretch *stretch, const struct command *command, char *scratch)
{
    uintptr_t copy = stretch->local.count > 0 ? stretch->local.end : (uintptr_t)scratch;
    uint64_t gap = stretch->remote.count > 0 ? command->address - stretch->remote.end : 0;
    gap = gap <= WIDEST_READ_GAP ? gap : 0;
    if (copy + gap + command->bytes > (uintptr_t)scratch + COMMANDS_BYTES)
        return NULL;
    pieces_add(&stretch->local, copy, gap + command->bytes);
    pieces_add(&stretch->remote, command->address - gap, gap + command->bytes);
    return (char *)(copy + gap);
}

/* Ends the stretch before a command that could read what an earlier one writes. */
static void plan_reads(struct stretch *stretch, struct commands commands, char *scratch)
{
    uint64_t written_from = UINT64_MAX, written_to = 0;
    const struct command *c = commands.first;
    for (int i = 0; c < commands.end && i < STRETCH_COMMANDS; c = command_next(c), i++) {
        uint64_t from = c->address, to = from + c->bytes;
        bool reads = c->action != ACTION_REPLACE || c->result;
        if (reads && from < written_to && to > written_from)
            break;
        stretch->copies[i] = reads ? plan_read(stretch, c, scratch) : NULL;
        if (reads && !stretch->copies[i])
            break;
        if (c->action != ACTION_KEEP) {
            written_from = from < written_from ? from : written_from;
            written_to = to > written_to ? to : written_to;
        }
    }
    stretch->commands = (struct commands){commands.first, c};
}

static bool writes(const struct command *command, const char *old)
{
    if (old && command->action == ACTION_SWAP_IF_EQUAL)
        return memcmp(old, command->operand + command->bytes, command->bytes) == 0;
    return command->action != ACTION_KEEP;
}

/* Writes skip every gap, since others may be changing what lies there. */
static void apply_and_plan_writes(struct stretch *stretch)
{
    char **copy = stretch->copies;
    for (const struct command *c = stretch->commands.first; c < stretch->commands.end;
         c = command_next(c), copy++) {
        if (writes(c, *copy)) {
            pieces_add(&stretch->local, (uintptr_t)(*copy ? *copy : c->operand), c->bytes);
            pieces_add(&stretch->remote, c->address, c->bytes);
        }
        if (*copy)
            apply(c, *copy, c->result);
    }
}

int commands_run_across(struct commands *commands, struct peer *target, char *scratch)
{
    struct stretch stretch;
    stretch.local.count = stretch.remote.count = 0;
    for (; commands->first < commands->end; commands->first = stretch.commands.end) {
        plan_reads(&stretch, *commands, scratch);
        TRY(move_pieces(&stretch, target, CMA_READ));
        apply_and_plan_writes(&stretch);
        TRY(move_pieces(&stretch, target, CMA_WRITE));
    }
    return 0;
}
