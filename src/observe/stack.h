/* Call stacks that mean the same in every process, also once their rank has ended.
 *
 * A *module* is a program or a shared library. A *code address* is a module's id in its high half,
 * and in its low half an address as the module's file has it. The id is a hash of the module's name
 * and headers, so ranks agree on it without talking. The first rank to use an id lists the module's
 * path in the job's memory. Ranks read no symbols: tool/symbols/symbols.h does that. */
#ifndef HEARTH_OBSERVE_STACK_H
#define HEARTH_OBSERVE_STACK_H

#include "shm/job.h"

#include <link.h>

typedef uint64_t code_address; /* 0 for code in no module, and for frames that were left out */

enum { STACK_FRAMES = 48, CODE_MODULE_SHIFT = 32 };

/* Innermost first, without this library's own frames. A recursive call is there once. A stack that
 * is still too deep loses frames in its middle. */
struct stack {
    int64_t depth;
    code_address frames[STACK_FRAMES];
};

/* The calling thread's. Takes a microsecond or two for each frame. */
void stack_capture(struct stack *stack);

/* Of the call that will return to this address. Takes about a microsecond. */
code_address code_address_of_call(const void *return_address);

/* The same for equal stacks. */
uint64_t stack_hash(const struct stack *stack);

/* Lists in this rank's job the modules of a stack that was captured in another. */
void stack_import(const struct stack *stack, struct job *origin);

/* Never changed or freed once it is listed. */
struct module_record {
    shared_address next;
    uint32_t id;
    int32_t pid; /* of the rank that listed it, to whose root `path` is relative */
    uint64_t pid_namespace, fingerprint;
    bool is_program;
    char path[];
};

/* NULL if it is not listed. */
const struct module_record *module_of_address(struct job *job, code_address address);

/* Tells a loaded module's file from a later build: a hash of its program headers and its notes,
 * which have the build id. For a file, `info` has the address at which all of it is mapped. */
uint64_t module_fingerprint(const struct dl_phdr_info *info, bool is_file);

#endif
