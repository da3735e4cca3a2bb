/* A *command* is an update of adjacent bytes of remote memory, in a form that any process can
 * read. Commands lie end to end, each followed by its operand, and run in that order. Their results
 * lie end to end likewise. */
#ifndef HEARTH_RMA_COMMAND_H
#define HEARTH_RMA_COMMAND_H

#include "rma/update.h"
#include "shm/job.h"

struct command {
    uint64_t address; /* in the target's address space */
    void *result;     /* in the origin's, or NULL */
    uint32_t bytes;
    uint8_t action;
    uint8_t op;       /* the indexes of predefined objects, which all processes agree on */
    uint16_t element; /* likewise */
    char operand[];
};

/* The most that one list of commands may take, and the most that its results may. */
enum { COMMANDS_BYTES = 64 * KIB };

static inline size_t command_size(enum action action, int64_t bytes)
{
    return sizeof(struct command) +
           round_up(action_operand_bytes(action, bytes), _Alignof(struct command));
}

static inline const struct command *command_next(const struct command *command)
{
    return (const void *)((const char *)command + command_size(command->action, command->bytes));
}

struct commands {
    const struct command *first, *end;
};

/* In the target: runs the commands on this process's memory. */
void commands_run_here(struct commands commands, char *results);
/* In the origin: hands out the results of that. */
void commands_take_results(struct commands commands, const char *results);

/* In the origin: does both with system calls. `scratch` has COMMANDS_BYTES. Returns 0 or an errno
 * value. */
int commands_run_across(struct commands commands, struct peer *target, char *scratch);

#endif
