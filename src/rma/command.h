/* A *command* is an update of contiguous bytes of remote memory, in a form that any process can
 * read. Commands lie end to end, each followed by its operand, and run in that order. Their results
 * lie end to end likewise.
 *
 * A *scattered* command updates several runs of one size instead, so that a fine datatype does not
 * cost a command for each element. Its operand and result are packed, and after the operand come
 * its *offsets*: one for each run, or only the stride if they are evenly spaced. */
#ifndef HEARTH_RMA_COMMAND_H
#define HEARTH_RMA_COMMAND_H

#include "rma/update.h"
#include "shm/job.h"

struct rma_command {
    uint64_t address; /* in the target's address space */
    void *result;     /* in the origin's, or NULL */
    uint16_t bytes;
    uint8_t runs, offsets; /* 0 unless it is scattered */
    uint8_t action;
    uint8_t op;       /* the indexes of predefined objects, which all processes agree on */
    uint16_t element; /* likewise */
    char operand[];
};

/* The most that one list of commands may take, and the most that its results may. */
enum { COMMANDS_BYTES = 64 * KIB };

enum { MOST_SCATTERED_RUNS = 128, MOST_SCATTERED_BYTES = 4 * KIB };

/* Without offsets. */
static inline size_t command_size(enum update_action action, int64_t bytes)
{
    return sizeof(struct rma_command) +
           round_up(update_operand_bytes(action, bytes), _Alignof(struct rma_command));
}

static inline int64_t *command_offsets(const struct rma_command *command)
{
    return (void *)((char *)command + command_size(command->action, command->bytes));
}

static inline const struct rma_command *command_next(const struct rma_command *command)
{
    return (const void *)(command_offsets(command) + command->offsets);
}

/* What a command is made from. The bytes are whole elements, and `result` may be NULL. */
struct rma_operation {
    const struct update *update;
    uint64_t address;
    const char *operand;
    char *result;
    int64_t bytes;
};

/* At most `bytes` of an operation, from `offset` on. */
static inline struct rma_operation rma_operation_part(const struct rma_operation *operation,
                                                      int64_t offset, int64_t bytes)
{
    return (struct rma_operation){operation->update, operation->address + offset,
                                  address_plus(operation->operand, offset),
                                  operation->result ? operation->result + offset : NULL,
                                  min64(bytes, operation->bytes - offset)};
}

/* Writes all of a command but its operand. */
static inline void command_describe(struct rma_command *command,
                                    const struct rma_operation *operation)
{
    const struct update *update = operation->update;
    *command = (struct rma_command){operation->address, operation->result, operation->bytes,
                                    .action = update->action};
    if (update->action == UPDATE_COMBINE) {
        command->op = update->op->object.index;
        command->element = update->element->object.index;
    }
}

/* How many of these fragments, from the first on, one command can take. At least 1. */
int command_count_runs(const struct update *update, const struct datatype_fragment *fragments,
                       int count);
/* Scatters a described command over that many, 2 or more. Its address is that of the first. */
void command_scatter(struct rma_command *command, const struct datatype_fragment *runs, int count);

struct rma_commands {
    const struct rma_command *first, *end;
};

static inline struct rma_commands commands_at(const char *start, size_t bytes)
{
    return (struct rma_commands){(const void *)start, (const void *)(start + bytes)};
}

/* Updates `target`, which is the command's bytes or a packed copy of them. */
void command_apply(const struct rma_command *command, void *target);

/* In the target: these run commands on this process's memory, and return the results' bytes. */
size_t commands_run_here(struct rma_commands commands, char *results);
size_t command_run_scattered(const struct rma_command *command, char *result);

ALWAYS_INLINE size_t command_run_here(const struct rma_command *command, char *result)
{
    if (unlikely(command->runs))
        return command_run_scattered(command, result);
    void *target = (void *)(uintptr_t)command->address;
    size_t results_bytes = command->result ? command->bytes : 0;
    if (results_bytes)
        update_put(result, target, results_bytes);
    if (command->action == UPDATE_REPLACE)
        update_copy(target, command->operand, command->bytes);
    else if (command->action != UPDATE_NO_OP)
        command_apply(command, target);
    return results_bytes;
}

/* In the origin: hands out the results of that. */
static inline void commands_take_results(struct rma_commands commands, const char *results)
{
    for (const struct rma_command *c = commands.first; c < commands.end; c = command_next(c))
        if (c->result) {
            update_copy(c->result, results, c->bytes);
            results += c->bytes;
        }
}

/* In the origin: does both with system calls. `scratch` has COMMANDS_BYTES. Returns 0 or an errno
 * value. If the kernel has refused a call, the commands that are left have had no effect. */
int commands_run_across(struct rma_commands *commands, struct peer *target, char *scratch);

#endif
