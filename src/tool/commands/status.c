/* hearth status: what each rank of a running job waits for. */
#include "launch/status.h"
#include "base/error.h"
#include "launch/text.h"
#include "tool/commands/commands.h"
#include "tool/diagnose/report.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>

static bool is_launcher(int pid, struct job **job)
{
    return job_open_from_process(pid, job) == MPI_SUCCESS && (*job)->header->launcher_pid == pid;
}

static int report_on_every_job(void)
{
    DIR *processes = opendir("/proc");
    int jobs = 0, pid;
    struct job *job;
    for (struct dirent *entry; processes && (entry = readdir(processes));)
        if (text_to_number(entry->d_name, 1, INT_MAX, &pid) && is_launcher(pid, &job)) {
            printf("%sjob %d, of %d rank%s:\n", jobs++ ? "\n" : "", pid, job->header->size,
                   plural(job->header->size));
            report_print(job, false);
        }
    if (processes)
        closedir(processes);
    if (jobs)
        return status_after_printing();
    complain("you have no job running; start one with mpiexec");
    return STATUS_FAILED;
}

static int report_on_job(const char *subcommand, char **words, bool is_deadlocked)
{
    int pid;
    struct job *job;
    if (!text_to_number(words[0], 1, INT_MAX, &pid) || words[1])
        return hearth_refuse(subcommand, words[words[1] != NULL]);
    int error = job_open_from_process(pid, &job);
    if (error)
        return status_after_error(error);
    report_print(job, is_deadlocked);
    return status_after_printing();
}

int hearth_status(char **words)
{
    return *words ? report_on_job("status", words, false) : report_on_every_job();
}

/* The same, for a job that mpiexec has proved to be deadlocked. */
int hearth_deadlock(char **words)
{
    return *words ? report_on_job("deadlock", words, true) : hearth_refuse("deadlock", NULL);
}
