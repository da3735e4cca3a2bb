#include "rma/command.h"

#include "copy/cma.h"
#include "datatype/runs.h"

enum {
    ROUND_RUNS = 256,
    /* The kernel takes longer over a further iovec than over this many bytes. A gap of less than a
     * page is mapped if both of its neighbours are. */
    WIDEST_READ_GAP = 512,
};

int command_count_runs(const struct update *update, const struct datatype_fragment *fragments,
                       int count)
{
    int64_t bytes = fragments->bytes;
    if (count < 2 || fragments[1].bytes != bytes)
        return 1;
    int runs = 1,
        most = (int)min64(min64(count, MOST_SCATTERED_RUNS), MOST_SCATTERED_BYTES / bytes);
    /* All runs are read before any is written, so those of an accumulate must not overlap. */
    while (runs < most && fragments[runs].bytes == bytes &&
           (!update->element ||
            fragments[runs].displacement >= fragments[runs - 1].displacement + bytes))
        runs++;
    return runs;
}

void command_scatter(struct rma_command *command, const struct datatype_fragment *runs, int count)
{
    int64_t *offsets = command_offsets(command);
    uint64_t first = runs->displacement, stride = runs[1].displacement - first, uneven = 0;
    for (int i = 0; i < count; i++) {
        offsets[i] = (int64_t)(runs[i].displacement - first);
        uneven |= offsets[i] - i * stride;
    }
    if (!uneven)
        offsets[0] = (int64_t)stride;
    command->runs = count;
    command->offsets = uneven ? count : 1;
}

static int run_count_of(const struct rma_command *command)
{
    return command->runs ? command->runs : 1;
}

static int64_t run_bytes_of(const struct rma_command *command)
{
    return command->runs ? command->bytes / command->runs : command->bytes;
}

static struct run_places places_of(const struct rma_command *command)
{
    const int64_t *offsets = command_offsets(command);
    char *first = (char *)(uintptr_t)command->address;
    if (command->offsets > 1)
        return (struct run_places){first, offsets, 1, 0};
    return (struct run_places){first, NULL, command->offsets ? *offsets : 0, 0};
}

ALWAYS_INLINE struct update update_of(const struct rma_command *command)
{
    struct update update = {.action = command->action};
    if (update.action == UPDATE_COMBINE)
        update_from_op(&update, object_find(command->op, OBJECT_OP),
                       object_find(command->element, OBJECT_DATATYPE));
    return update;
}

void command_apply(const struct rma_command *command, void *target)
{
    struct update update = update_of(command);
    update_apply(&update, target, command->operand, NULL, command->bytes);
}

size_t command_run_scattered(const struct rma_command *command, char *result)
{
    _Alignas(CACHE_LINE) char copy[MOST_SCATTERED_BYTES];
    int64_t count = command->runs, bytes = run_bytes_of(command);
    struct run_places target = places_of(command), packed = {result, NULL, bytes, 0};
    if (command->result)
        runs_copy(&packed, &target, 1, count, bytes);
    packed.base = command->action == UPDATE_COMBINE ? copy : (char *)command->operand;
    if (command->action == UPDATE_COMBINE) {
        runs_copy(&packed, &target, 1, count, bytes);
        command_apply(command, copy);
    }
    if (command->action != UPDATE_NO_OP)
        runs_copy(&target, &packed, 1, count, bytes);
    return command->result ? command->bytes : 0;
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
    struct iovec list[ROUND_RUNS];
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
    char *copies[ROUND_RUNS]; /* where each run is read to, if it is */
    struct io_vector local, remote;
};

static int move_vectors(struct cma_round *round, struct peer *target, enum cma_direction direction)
{
    int cause = cma_copy_vectors(target, direction, round->local.list, round->local.count,
                                 round->remote.list, round->remote.count);
    round->local.count = round->remote.count = 0;
    return cause;
}

/* The addresses from `from` up to `to`. */
struct hull {
    uint64_t from, to;
};

static struct hull hull_join(struct hull a, struct hull b)
{
    return (struct hull){a.from < b.from ? a.from : b.from, a.to > b.to ? a.to : b.to};
}

static struct hull hull_of(const struct rma_command *command)
{
    struct run_places places = places_of(command);
    struct hull hull = {UINT64_MAX, 0};
    int64_t bytes = run_bytes_of(command);
    for (int i = 0; i < run_count_of(command); i++) {
        uint64_t at = (uintptr_t)run_at(places, i);
        hull = hull_join(hull, (struct hull){at, at + bytes});
    }
    return hull;
}

/* Fills in `copies` for the command's runs. False, with nothing done, if the scratch space is full.
 */
static bool plan_read(struct cma_round *round, const struct rma_command *command, char *scratch,
                      char **copies)
{
    char *end = round->local.count > 0 ? (char *)round->local.end : scratch;
    int64_t spare = scratch + COMMANDS_BYTES - end - command->bytes, bytes = run_bytes_of(command);
    if (spare < 0)
        return false;
    struct run_places places = places_of(command);
    for (int i = 0; i < run_count_of(command); i++) {
        uint64_t at = (uintptr_t)run_at(places, i);
        uint64_t gap = round->remote.count > 0 ? at - round->remote.end : 0;
        gap = gap <= (uint64_t)min64(WIDEST_READ_GAP, spare) ? gap : 0;
        io_vector_add(&round->local, (uintptr_t)end, gap + bytes);
        io_vector_add(&round->remote, at - gap, gap + bytes);
        copies[i] = end + gap;
        end += gap + bytes;
        spare -= (int64_t)gap;
    }
    return true;
}

static bool reads(const struct rma_command *command)
{
    return command->action != UPDATE_REPLACE || command->result;
}

/* Ends the round before a command that could read what an earlier one writes. */
static void plan_reads(struct cma_round *round, struct rma_commands commands, char *scratch)
{
    struct hull written = {UINT64_MAX, 0};
    const struct rma_command *c = commands.first;
    for (int runs = 0; c < commands.end && runs + run_count_of(c) <= ROUND_RUNS;
         runs += run_count_of(c), c = command_next(c)) {
        struct hull hull = hull_of(c);
        if (reads(c) && ((hull.from < written.to && hull.to > written.from) ||
                         !plan_read(round, c, scratch, round->copies + runs)))
            break;
        if (c->action != UPDATE_NO_OP)
            written = hull_join(written, hull);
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
static void apply_and_plan_write(struct cma_round *round, const struct rma_command *command,
                                 char *const *copies)
{
    struct update update = update_of(command);
    struct run_places places = places_of(command);
    int64_t bytes = run_bytes_of(command);
    for (int i = 0; i < run_count_of(command); i++) {
        char *copy = reads(command) ? copies[i] : NULL;
        const char *operand = address_plus(command->operand, i * bytes);
        if (writes(command, copy)) {
            io_vector_add(&round->local, (uintptr_t)(copy ? copy : operand), bytes);
            io_vector_add(&round->remote, (uintptr_t)run_at(places, i), bytes);
        }
        if (copy)
            update_apply(&update, copy, operand,
                         command->result ? (char *)command->result + i * bytes : NULL, bytes);
    }
}

static void apply_and_plan_writes(struct cma_round *round)
{
    char *const *copies = round->copies;
    for (const struct rma_command *c = round->commands.first; c < round->commands.end;
         copies += run_count_of(c), c = command_next(c))
        apply_and_plan_write(round, c, copies);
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
