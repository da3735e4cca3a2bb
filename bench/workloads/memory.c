/* The memory of a whole rank: its proportional share of every page that it maps, and its page
 * tables. */
#include "workload.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 20 };

static double mebibytes_in(const char *path, const char *label)
{
    FILE *file = fopen(path, "r");
    require(file, "cannot read /proc/self; the memory benchmark needs Linux 4.14 or later");
    double kibibytes = -1;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = atof(line + strlen(label));
    fclose(file);
    require(kibibytes >= 0, "/proc/self lacks Pss or VmPTE");
    return kibibytes / 1024;
}

static void communicate(long round)
{
    write_message(out, round, rank);
    MPI_Sendrecv(out, bytes, MPI_BYTE, right, 0, in, bytes, MPI_BYTE, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    check_message(in, round, left);
    write_terms(round);
    MPI_Allreduce(out, in, bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    check_sums(round);
}

double memory_per_rank(void)
{
    make_buffers(1);
    for (long round = 0; round < ROUNDS; round++)
        communicate(round);
    MPI_Barrier(MPI_COMM_WORLD);
    double used = mebibytes_in("/proc/self/smaps_rollup", "Pss:") +
                  mebibytes_in("/proc/self/status", "VmPTE:");
    MPI_Allreduce(MPI_IN_PLACE, &used, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return used / ranks;
}
