#include "host/scheduler.h"

#include "host/report.h"

#include <errno.h>
#include <unistd.h>

/* These three are guesses. A core's two threads together do a quarter more than one. */
#define SLICE MILLISECONDS(3)
#define CONTEXT_SWITCH MICROSECONDS(1)
enum { SHARED_CORE_PERCENT = 160 };

ticks horizon = FOR_EVER;

static struct cpu {
    int load;
    struct process *holder, *first_waiting, *last_waiting;
    ticks slice_end;
} cpus[MOST_CPUS];

/* A binary heap, by resume_at, of those that wait only for time to pass. */
static struct process *events[MOST_RANKS];
static int event_count;
static struct process *launcher;

enum { SAVED_REGISTERS = 6 };
void switch_stack(void **from, void *to);
__asm__(".pushsection .text\n"
        ".globl switch_stack\n"
        "switch_stack:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".popsection");

static void put(struct process *process, int place)
{
    events[place] = process;
    process->place = place;
}

static void sift_up(struct process *process, int place)
{
    for (; place && events[(place - 1) / 2]->resume_at > process->resume_at;
         place = (place - 1) / 2)
        put(events[(place - 1) / 2], place);
    put(process, place);
}

static void sift_down(struct process *process)
{
    int place = 0;
    for (int child; (child = 2 * place + 1) < event_count; place = child) {
        child += child + 1 < event_count && events[child + 1]->resume_at < events[child]->resume_at;
        if (events[child]->resume_at > process->resume_at)
            break;
        put(events[child], place);
    }
    put(process, place);
}

static void resume_by(struct process *process, ticks time)
{
    process->resume_at = time;
    sift_up(process, process->place < 0 ? event_count++ : process->place);
    horizon = time < horizon ? time : horizon;
}

int scheduler_switches_held;

static void switch_to(struct process *next)
{
    scheduler_switches_held = 0;
    struct process *self = current;
    self->variables = (struct libc_variables){errno, optind, optarg, environ, stdin, stdout};
    errno = next->variables.error_number;
    optind = next->variables.option_index;
    optarg = next->variables.option_argument;
    environ = next->variables.environment;
    stdin = next->variables.input;
    stdout = next->variables.output;
    current = next;
    if (next != self)
        switch_stack(&self->stack_pointer, next->stack_pointer);
}

static void set_horizon(const struct process *process)
{
    const struct cpu *cpu = &cpus[process->cpu];
    horizon = event_count ? events[0]->resume_at : FOR_EVER;
    if (cpu->first_waiting && cpu->slice_end < horizon)
        horizon = cpu->slice_end;
}

/* Takes the first event, and puts `replacement` among the events. */
static void run_first(struct process *replacement)
{
    struct process *first = events[0];
    sift_down(replacement);
    first->place = -1;
    core_wait_until(&first->core, first->resume_at);
    set_horizon(first);
    switch_to(first);
}

/* Returns once another process has called resume_by. */
static void block(void)
{
    if (!event_count || events[0]->resume_at == FOR_EVER)
        scheduler_report_deadlock();
    run_first(events[--event_count]);
}

static void take_cpu(struct process *process)
{
    struct cpu *cpu = &cpus[process->cpu];
    if (!cpu->holder) {
        cpu->holder = process;
        cpu->slice_end = process->core.now + SLICE;
        return;
    }
    process->next_in_turn = NULL;
    *(cpu->first_waiting ? &cpu->last_waiting->next_in_turn : &cpu->first_waiting) = process;
    cpu->last_waiting = process;
}

static void await_cpu(void)
{
    take_cpu(current);
    if (cpus[current->cpu].holder != current)
        block();
}

static void release_cpu(void)
{
    struct cpu *cpu = &cpus[current->cpu];
    struct process *next = cpu->holder = cpu->first_waiting;
    if (!next)
        return;
    ticks start = later(current->core.now, next->core.now) + CONTEXT_SWITCH;
    cpu->first_waiting = next->next_in_turn;
    cpu->slice_end = start + SLICE;
    resume_by(next, start);
}

static void pass_cpu_on(void)
{
    if (cpus[current->cpu].first_waiting) {
        release_cpu();
        await_cpu();
    }
}

void scheduler_let_others_run(void)
{
    if (scheduler_switches_held > 0) {
        scheduler_switches_held--;
        return;
    }
    current->resume_at = current->core.now;
    if (event_count && events[0]->resume_at < current->resume_at)
        run_first(current);
    if (current->core.now > cpus[current->cpu].slice_end)
        pass_cpu_on();
    set_horizon(current);
}

void scheduler_yield(void)
{
    schedule(0);
    pass_cpu_on();
}

void scheduler_sleep_until(ticks time)
{
    if (current->rank == LAUNCHER)
        return;
    release_cpu();
    current->is_asleep = true;
    resume_by(current, later(time, current->core.now));
    block();
    current->is_asleep = false;
    await_cpu();
}

void scheduler_wake(struct process *process, ticks time)
{
    if (process->is_asleep && time < process->resume_at)
        resume_by(process, time);
}

static int load_of_core(int cpu)
{
    int threads = (int)fabric.hardware.threads_per_core, load = 0;
    for (int thread = 0; thread < threads; thread++)
        load += cpus[cpu / threads * threads + thread].load;
    return load;
}

/* The kernel's choice among equals has no order, so a fixed shuffle stands for it. */
static int choose_cpu(const cpu_set_t *allowed)
{
    int best = -1;
    uint64_t least = UINT64_MAX;
    for (int cpu = 0; cpu < hardware_cpus(&fabric.hardware); cpu++) {
        uint32_t shuffled = (cpu + 1U) * 0x9e3779b1U;
        shuffled = (shuffled ^ shuffled >> 15) * 0x85ebca6bU;
        uint64_t cost =
            (uint64_t)cpus[cpu].load << 48 | (uint64_t)load_of_core(cpu) << 32 | shuffled;
        if (CPU_ISSET(cpu, allowed) && cost < least) {
            best = cpu;
            least = cost;
        }
    }
    return best;
}

void scheduler_add(struct process *process, void *stack_top, void (*start)(void))
{
    /* As switch_stack leaves it, below the return address of a call that never returns. */
    uintptr_t *frame = (uintptr_t *)stack_top - 2;
    *frame = (uintptr_t)start;
    process->stack_pointer = frame - SAVED_REGISTERS;
    process->cpu = choose_cpu(&process->affinity);
    cpus[process->cpu].load++;
    take_cpu(process);
}

void scheduler_run(void)
{
    launcher = current;
    for (int rank = 0; rank < rank_count; rank++) {
        struct process *process = ranks[rank];
        process->has_own_core = load_of_core(process->cpu) == 1;
        if (load_of_core(process->cpu) > cpus[process->cpu].load)
            process->core.cycle = process->core.cycle * SHARED_CORE_PERCENT / 100;
        if (cpus[process->cpu].holder == process)
            resume_by(process, 0);
    }
    block();
}

void scheduler_stop(void)
{
    horizon = FOR_EVER;
    switch_to(launcher);
    __builtin_unreachable();
}

void scheduler_leave(void)
{
    release_cpu();
    block();
    __builtin_unreachable();
}

void scheduler_report_deadlock(void)
{
    report_write_stacks(NULL);
    give_up(1, "deadlock: every rank that is left sleeps, and none wakes another");
}
