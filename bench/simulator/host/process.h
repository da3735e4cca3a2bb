/* A simulated process: a coroutine with its own copy of the program and the library, its own part
 * of the address space, and its own clock.
 *
 *     main.c       runs the launcher, which calls back to start ranks (process.c, loader.c)
 *     hooks.c      what the instrumented code calls, at each access and seam
 *     access.c     puts those in the order of virtual time (scheduler.c), and takes them through
 *                  the page tables (memory.c) to the model (../model)
 *     ../libc      the C library's functions that a process must not share, or that take time */
#pragma once

#include "guest/start.h"
#include "host/idling.h"
#include "host/memory.h"
#include "model/core.h"

#include <sched.h>

/* The loader finds these by name. */
#define EXPORTED __attribute__((visibility("default"), used))
/* Declares simulated_NAME, which processes get instead of the C library's NAME. */
#define OVERRIDE(name) EXPORTED __typeof__(name) simulated_##name
#define CALLER ((uintptr_t)__builtin_return_address(0))

enum { MOST_RANKS = 256, LAUNCHER = MOST_RANKS, KEPT_CALLS = 64 };
/* As high as a real one can be. No system call is ever made with these. */
enum { FIRST_PID = (1 << 22) - 2 * MOST_RANKS };

/* The C library's variables that change with the process. */
struct libc_variables {
    int error_number, option_index;
    char *option_argument, **environment;
    FILE *input, *output;
};

struct process {
    struct core core;
    struct idling idling;
    unsigned depth;
    uintptr_t calls[KEPT_CALLS]; /* return addresses, by depth modulo the size */
    struct address_space space;

    int rank; /* or LAUNCHER */
    int cpu;
    cpu_set_t affinity;
    bool has_own_core;
    struct cache *cache;

    /* The scheduler's. */
    void *stack_pointer;
    ticks resume_at;
    int place; /* in the queue of events, or -1 */
    bool is_asleep;
    struct process *next_in_turn;
    struct libc_variables variables;

    uint64_t futex; /* the word that it sleeps on, or 0 */
    uintptr_t image;
    char **arguments;
    struct exit_handler *exit_handlers;
    bool has_ended;
};

extern struct fabric fabric;
extern struct process *current, *ranks[MOST_RANKS];
extern int rank_count;

/* Runs mpiexec from the image in arguments[0]. Whichever program that names, the ranks run this
 * one. Returns the job's exit status. */
int process_run_job(const char *program_path, char **arguments);

void process_at_exit(void (*handler)(void *), void *argument);
_Noreturn void process_exit(int status, bool runs_handlers);

/* Ends the whole simulation with a message. */
_Noreturn void give_up(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline void spend(ticks time)
{
    current->core.now += time;
}
