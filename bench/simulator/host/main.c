/* usage: host MACHINE REPORT counts|sites quick|exact PROGRAM LAUNCHER [WORD...]
 *
 * bench/simulate builds the two images, runs this, and explains the report. */
#include "host/report.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MACHINE = 1, REPORT, DETAIL, PACE, PROGRAM, LAUNCHER_PATH };

static void read_machine(const char *path)
{
    struct hardware hardware;
    char text[COMPLAINT_BYTES];
    FILE *file = fopen(path, "re");
    if (!file)
        give_up(2, "cannot read %s: %s", path, strerror(errno));
    if (!hardware_read(&hardware, file, text))
        give_up(2, "%s: %s", path, text);
    fclose(file);
    fabric_open(&fabric, &hardware);
    hardware_describe(&hardware, text, sizeof text);
    setenv("HWLOC_SYNTHETIC", text, true);
}

/* NOLINTBEGIN(bugprone-signal-handler): the process is ending, and the report is worth the risk. */
static void end_by_signal(int signal)
{
    bool is_from_outside = signal == SIGINT || signal == SIGTERM;
    report_write_stacks(is_from_outside ? NULL : current);
    if (is_from_outside)
        give_up(128 + signal, "stopped by signal %d", signal);
    give_up(128 + signal, "rank %d was killed by signal %d (%s)", current->rank, signal,
            strsignal(signal));
}
/* NOLINTEND(bugprone-signal-handler) */

static void catch_signals(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGINT, SIGTERM};
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = end_by_signal, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, NULL);
}

int main(int count, char **arguments)
{
    if (count <= LAUNCHER_PATH)
        give_up(2, "this program is part of bench/simulate; run that");
    program_invocation_short_name = "simulate";
    read_machine(arguments[MACHINE]);
    report_open(arguments[REPORT]);
    report_has_sites = strcmp(arguments[DETAIL], "sites") == 0;
    idling_skips_turns = strcmp(arguments[PACE], "exact") != 0;
    catch_signals();
    return process_run_job(arguments[PROGRAM], arguments + LAUNCHER_PATH);
}
