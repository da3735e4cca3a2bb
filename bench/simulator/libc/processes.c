/* A process's identity, its CPUs, its end, and the raw system calls. */
#include "libc/kernel.h"

#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

OVERRIDE(getpid);
OVERRIDE(getppid);
OVERRIDE(kill);
OVERRIDE(prctl);
OVERRIDE(exit);
OVERRIDE(_exit);
OVERRIDE(fork);
OVERRIDE(sched_yield);
OVERRIDE(sched_getcpu);
OVERRIDE(sched_getaffinity);
OVERRIDE(sched_setaffinity);
OVERRIDE(sysconf);
OVERRIDE(get_nprocs);
OVERRIDE(syscall);
EXPORTED pid_t simulated_gettid(void);
EXPORTED int simulated_getcpu(unsigned *cpu, unsigned *node);
EXPORTED int simulated_pthread_create(void);
EXPORTED int simulator_create_thread(void);
EXPORTED int simulated_posix_spawn(void);
EXPORTED int simulated___cxa_atexit(void (*handler)(void *), void *argument);
EXPORTED void simulated___cxa_finalize(void);
EXPORTED int simulated___register_atfork(void);

enum { L1_BYTES = 32 << 10 };

struct process *process_with_pid(pid_t pid)
{
    return pid >= FIRST_PID && pid < FIRST_PID + rank_count ? ranks[pid - FIRST_PID] : NULL;
}

pid_t simulated_getpid(void)
{
    return FIRST_PID + current->rank;
}

pid_t simulated_gettid(void)
{
    return simulated_getpid();
}

pid_t simulated_getppid(void)
{
    return FIRST_PID + LAUNCHER;
}

int simulated_kill(pid_t pid, int signal)
{
    if (signal)
        give_up(1, "rank %d sends signal %d, and signals are not simulated", current->rank, signal);
    const struct process *process = process_with_pid(pid);
    return pid == simulated_getppid() || (process && !process->has_ended) ? 0 : refuse(ESRCH);
}

int simulated_prctl(int option, ...)
{
    (void)option;
    return refuse(EINVAL);
}

void simulated_exit(int status)
{
    process_exit(status, true);
}

void simulated__exit(int status)
{
    process_exit(status, false);
}

int simulated___cxa_atexit(void (*handler)(void *), void *argument)
{
    process_at_exit(handler, argument);
    return 0;
}

void simulated___cxa_finalize(void)
{
}

int simulated___register_atfork(void)
{
    return 0;
}

static _Noreturn void refuse_to_start(const char *what)
{
    give_up(1, "rank %d starts a %s, but a simulated job has only its ranks, with one thread each",
            current->rank, what);
}

pid_t simulated_fork(void)
{
    refuse_to_start("process");
}

int simulated_posix_spawn(void)
{
    refuse_to_start("process");
}

/* The library does without the threads that only tidy up or save time. cc.bash renames a program's.
 */
int simulated_pthread_create(void)
{
    return ENOSYS;
}

int simulator_create_thread(void)
{
    refuse_to_start("thread");
}

int simulated_sched_yield(void)
{
    enter_kernel();
    current->core.counts[COUNT_YIELDS]++;
    current->core.has_paused = true;
    current->idling.last_step = IDLE_YIELD;
    scheduler_yield();
    return 0;
}

int simulated_sched_getcpu(void)
{
    return current->cpu;
}

int simulated_getcpu(unsigned *cpu, unsigned *node)
{
    if (cpu)
        *cpu = current->cpu;
    if (node)
        *node = current->cache ? current->cache->node : 0;
    return 0;
}

int simulated_sched_getaffinity(pid_t pid, size_t bytes, cpu_set_t *set)
{
    const struct process *process = process_with_pid(pid) ? process_with_pid(pid) : current;
    CPU_ZERO_S(bytes, set);
    for (int cpu = 0; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET(cpu, &process->affinity))
            CPU_SET_S(cpu, bytes, set);
    return 0;
}

/* Ranks inherit the launcher's set. They never move, so their own calls change only the set. */
int simulated_sched_setaffinity(pid_t pid, size_t bytes, const cpu_set_t *set)
{
    (void)pid;
    cpu_set_t wanted;
    CPU_ZERO(&wanted);
    for (int cpu = 0; cpu < hardware_cpus(&fabric.hardware); cpu++)
        if (CPU_ISSET_S(cpu, bytes, set))
            CPU_SET(cpu, &wanted);
    if (!CPU_COUNT(&wanted))
        return refuse(EINVAL);
    current->affinity = wanted;
    return 0;
}

int simulated_get_nprocs(void)
{
    return hardware_cpus(&fabric.hardware);
}

long simulated_sysconf(int name)
{
    switch (name) {
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN:
        return simulated_get_nprocs();
    case _SC_LEVEL1_DCACHE_SIZE:
        return L1_BYTES;
    case _SC_LEVEL2_CACHE_SIZE:
        return fabric.hardware.l2_kib * 1024;
    case _SC_LEVEL3_CACHE_SIZE:
        return fabric.hardware.l3_kib * 1024;
    default:
        return sysconf(name);
    }
}

long simulated_syscall(long number, ...)
{
    void *word[5];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < sizeof word / sizeof *word; i++)
        word[i] = va_arg(arguments, void *);
    va_end(arguments);
    enter_kernel();
    switch (number) {
    case SYS_futex:
        return futex_call(word[0], (int)(intptr_t)word[1], (uintptr_t)word[2], word[3]);
    case SYS_mbind:
        return simulated_mbind(word[0], (size_t)word[1], (int)(intptr_t)word[2], word[3]);
    case SYS_set_mempolicy:
        return simulated_set_mempolicy((int)(intptr_t)word[0], word[1]);
    case SYS_get_mempolicy:
        return simulated_get_mempolicy(word[0], word[1], (uintptr_t)word[2], word[3],
                                       (uintptr_t)word[4]);
    case SYS_gettid:
        return simulated_gettid();
    case SYS_getcpu:
        return simulated_getcpu(word[0], word[1]);
    default:
        return refuse(ENOSYS);
    }
}
