#include "base/fatal_exit.h"

#include "base/compiler.h"
#include "base/tsan.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_STALLS = 3, MOST_ATTEMPTS = 64 };

void (*fatal_exit_close_library)(void);

static atomic_long ending_thread;
static int exit_code; /* these are that thread's */
static void (*step_left)(int code);
static volatile sig_atomic_t stalls, attempts;

bool fatal_exit_has_begun(void)
{
    return atomic_load_explicit(&ending_thread, memory_order_relaxed);
}

bool fatal_exit_is_mine(void)
{
    return atomic_load_explicit(&ending_thread, memory_order_relaxed) == syscall(SYS_gettid);
}

static int exit_status(void)
{
    return exit_code != 0 && exit_code % 256 == 0 ? 1 : exit_code;
}

/* Libraries' destructors come after the program's exit handlers. */
__attribute__((destructor)) static void take_last_step(void)
{
    if (fatal_exit_is_mine() && step_left)
        step_left(exit_code);
}

static _Noreturn void exit_at_once(void)
{
    take_last_step();
    _exit(exit_status());
}

void fatal_exit_again(void)
{
    tsan_step_out();
    while (!fatal_exit_is_mine())
        pause();
    if (stalls > MOST_STALLS || ++attempts > MOST_ATTEMPTS)
        exit_at_once();
    exit(exit_status());
}

static void on_signal(int number)
{
    if (number == SIGALRM && !fatal_exit_is_mine())
        return; /* the program's own */
    stalls += number == SIGALRM;
    fatal_exit_again();
}

/* A launcher that is already ending the job leaves a moment before it kills. */
static void catch_signals(void)
{
    static const int caught[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    static const int ignored[] = {SIGTERM, SIGPIPE};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LENGTH_OF(caught); i++) {
        sigaction(caught[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER},
                  NULL);
        sigaddset(&set, caught[i]);
    }
    for (size_t i = 0; i < LENGTH_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

/* Signals this very thread every second. Until glibc 2.34 the wrappers are in another library. */
static bool start_timer(long thread)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    event._sigev_un._tid = (pid_t)thread;
    int timer;
    return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
           syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){{1, 0}, {1, 0}}, NULL) == 0;
}

void fatal_exit(int code, void (*last_step)(int code))
{
    long none = 0, thread = syscall(SYS_gettid);
    if (!atomic_compare_exchange_strong_explicit(&ending_thread, &none, thread,
                                                 memory_order_relaxed, memory_order_relaxed))
        fatal_exit_again();
    exit_code = code;
    step_left = last_step;
    tsan_step_out();
    fcloseall(); /* flushes, and unlike fflush does not wait for a thread that is blocked reading */
    if (!fatal_exit_close_library)
        exit_at_once();
    fatal_exit_close_library();
    catch_signals();
    if (!start_timer(thread))
        exit_at_once();
    fatal_exit_again();
}
