/* The placement that a command line asks for one program. All zeros is the default. */
#ifndef HEARTH_LAUNCH_PLACE_REQUEST_H
#define HEARTH_LAUNCH_PLACE_REQUEST_H

#include "shm/segment.h"
#include "topo/machine.h"
#include "topo/memory_policy.h"

/* What --map-by or --bind-to names. */
struct target {
    enum {
        TARGET_UNSAID,
        TARGET_NONE,
        TARGET_MACHINE,
        TARGET_LEVEL,
        TARGET_CPU_LIST,  /* see cpu_list.h */
        TARGET_CORE_LIST, /* the request's core_list, in turn */
        TARGET_SHARE,     /* the default, but with cores of its own for each rank */
    } kind;
    enum level level; /* with TARGET_LEVEL; also LEVEL_CORE for Open MPI's cpu-list */
};

enum numbering {
    NUMBER_UNSAID,
    NUMBER_AS_MAPPED,
    NUMBER_IN_BLOCKS,
    NUMBER_ROUND_ROBIN, /* over the mapping's objects */
    NUMBER_OVER_LEVEL,  /* round-robin over those of numbering_level */
};
enum core_kind { CORES_ANY, CORES_PERFORMANCE, CORES_EFFICIENCY };

/* The signs that a rank will run threads. */
struct threading {
    int count;       /* that a variable or the scheduler names, or 0 */
    bool is_asked;   /* OMP_NUM_THREADS is set, so the launcher leaves it alone */
    bool is_openmp;  /* the program is linked with an OpenMP library */
    bool are_pinned; /* by OpenMP, within the rank's CPUs */
    enum pin_pattern {
        PINNED_PACKED,   /* on its first cores */
        PINNED_SPREAD,   /* on cores that the OpenMP library chooses */
        PINNED_ANYWHERE, /* on listed CPUs, or on places larger than a core */
    } pattern;
};

struct placement_request {
    int size; /* 0 lets the placement decide */
    struct target map, bind;
    int ranks_per_object; /* ppr:N, or 0 */
    int cores_per_rank;   /* PE=N, or 0 */
    enum level wide_unit; /* if above a core, what MPICH's OBJECT:N counts in place of cores */
    enum numbering numbering;
    enum level numbering_level;
    bool counts_hwthreads; /* in place of cores */
    bool may_overload, must_not_overload;
    bool may_span;         /* the mapping's objects are ignored if the ranks do not fit them */
    const char *cpu_list;  /* with TARGET_CPU_LIST */
    const char *rank_file; /* for the whole job */

    /* What may be used. A set is empty unless given. */
    struct id_set cpus, excluded_cpus;
    const char *core_list; /* by logical numbers; it ends at a colon */
    enum core_kind core_kind;

    bool has_memory;
    struct memory_policy memory;
    enum shm_placement shm_placement; /* for the whole job */
    int shm_node;

    struct threading threads;
    const char *source; /* the variable that asked for this, if it was no option */
};

/* Each reads the value of the option of its name, and returns an error class. */
int request_map_by(struct placement_request *request, const char *text);
int request_bind_to(struct placement_request *request, const char *text);
int request_rank_by(struct placement_request *request, const char *text);
int request_cpu_set(struct placement_request *request, const char *text);
int request_cpu_list(struct placement_request *request, const char *text);
int request_core_kind(struct placement_request *request, const char *text);
int request_membind(struct placement_request *request, const char *text);
int request_shm_placement(struct placement_request *request, const char *text);

/* Takes from `other` whatever the request leaves unsaid. */
void request_inherit(struct placement_request *request, const struct placement_request *other);

/* Whether it names a mapping, a binding or a rank file. */
bool request_is_explicit(const struct placement_request *request);
/* Whether it limits the CPUs. */
bool request_is_limited(const struct placement_request *request);
/* Whether two choose CPUs by the same rule, so that their ranks can be placed together. */
bool request_is_like(const struct placement_request *a, const struct placement_request *b);

#endif
