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
            report_print(job);
        }
    if (processes)
        closedir(processes);
    if (jobs)
        return status_after_printing();
    complain("you have no job running; start one with mpiexec");
    return STATUS_FAILED;
}

int hearth_status(char **words)
{
    int pid;
    struct job *job;
    if (!*words)
        return report_on_every_job();
    if (!text_to_number(words[0], 1, INT_MAX, &pid) || words[1])
        return hearth_refuse("status", words[words[1] != NULL]);
    int error = job_open_from_process(pid, &job);
    if (error)
        return status_after_error(error);
    report_print(job);
    return status_after_printing();
}
