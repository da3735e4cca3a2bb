/* How the launcher hands its job to the simulator. */
#pragma once

#include <stdbool.h>

/* The next rank, which inherits the caller's CPUs and memory policy, and keeps the environment. */
void simulator_start_rank(char **arguments, char **environment);

/* Returns the job's exit status. A rank that ends inside MPI ends the job. */
int simulator_run_ranks(bool (*is_inside_mpi)(int rank));
