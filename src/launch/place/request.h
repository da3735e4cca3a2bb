/* The placement that a command line asks for. All zeros is the default. */
#ifndef HEARTH_LAUNCH_PLACE_REQUEST_H
#define HEARTH_LAUNCH_PLACE_REQUEST_H

#include "shm/segment.h"
#include "topo/machine.h"
#include "topo/memory_policy.h"

/* What --map-by or --bind-to names. */
struct target {
    enum { TARGET_UNSAID, TARGET_NONE, TARGET_MACHINE, TARGET_LEVEL, TARGET_CPU_LIST } kind;
    enum level level;
};

struct placement_request {
    struct target map, bind;
    int ranks_per_object; /* ppr:N, or 0 */
    int cores_per_rank;   /* PE=N, or 0 */
    enum level wide_unit; /* if above a core, what MPICH's OBJECT:N counts in place of cores */
    int threads_per_rank; /* as far as the environment tells; otherwise 0 */
    bool numbers_in_blocks;
    bool counts_hwthreads; /* in place of cores */
    bool may_overload;
    struct id_set cpus; /* empty unless given */
    const char *rank_file;
    const char *cpu_list; /* with TARGET_CPU_LIST: see cpu_list.h */
    struct memory_policy memory;
    enum shm_placement shm_placement;
    int shm_node;
};

/* Each reads the value of the option of its name, and returns an error class. */
int request_map_by(struct placement_request *request, const char *text);
int request_bind_to(struct placement_request *request, const char *text);
int request_rank_by(struct placement_request *request, const char *text);
int request_cpu_set(struct placement_request *request, const char *text);
int request_shm_placement(struct placement_request *request, const char *text);

/* Call it in each environment that ranks will have. */
void request_note_environment(struct placement_request *request);

#endif
