#include "base/fatal_exit.h"

#include "base/compiler.h"
#include "base/tsan.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MOST_STALLS = 3, MOST_ATTEMPTS = 64 };

/* glibc's list of streams. */
extern FILE *all_streams __asm__("_IO_list_all");
extern void lock_stream_list(void) __asm__("_IO_list_lock");
extern void unlock_stream_list(void) __asm__("_IO_list_unlock");
/* Null without gfortran's library. A null `unit` means all. */
extern void flush_fortran(const int *unit) __asm__("_gfortran_flush_i4") __attribute__((weak));

static void (*close_library)(void);

static atomic_long ending_thread;
static int exit_code; /* these are that thread's */
static void (*step_left)(int code);
static volatile sig_atomic_t stalls, attempts, has_taken_last_step;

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

/* fflush(NULL), and from glibc 2.38 fcloseall too, would wait for a thread that is reading. */
static void flush_streams(void)
{
    lock_stream_list();
    for (FILE *stream = all_streams; stream; stream = stream->_chain)
        if (__fpending(stream))
            fflush_unlocked(stream);
    unlock_stream_list();
}

static void take_last_step(void)
{
    has_taken_last_step = true;
    if (step_left)
        step_left(exit_code);
}

/* A handler may have called exit with a status of its own. */
static void restore_status(int status, void *unused)
{
    (void)unused;
    if (status != exit_status())
        fatal_exit_again();
}

/* Libraries' destructors come after the program's exit handlers. */
__attribute__((destructor)) static void finish_among_destructors(void)
{
    if (!fatal_exit_is_mine())
        return;
    flush_streams();
    take_last_step();
    on_exit(restore_status, NULL);
}

/* To glibc all libraries' destructors are one handler. To give up one of them, or to fail in one,
 * skips the rest, including the one above and the one that writes out Fortran's units. */
static void make_up_for_destructors(void)
{
    if (!fatal_exit_is_mine() || has_taken_last_step)
        return;
    if (flush_fortran)
        flush_fortran(NULL);
    finish_among_destructors();
}

void fatal_exit_run_handlers(void (*close)(void))
{
    close_library = close;
    atexit(make_up_for_destructors);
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
    flush_streams();
    if (!close_library)
        exit_at_once();
    close_library();
    catch_signals();
    if (!start_timer(thread))
        exit_at_once();
    fatal_exit_again();
}
