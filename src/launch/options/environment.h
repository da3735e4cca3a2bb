/* What the environment says about placement: other MPIs' variables, OpenMP's and a scheduler's. */
#ifndef HEARTH_LAUNCH_OPTIONS_ENVIRONMENT_H
#define HEARTH_LAUNCH_OPTIONS_ENVIRONMENT_H

#include "launch/options/table.h"

/* One program's view of the variables. */
struct scope {
    struct options *options;
    const struct program *program;
};

/* Calls `visit` with each NAME=VALUE. A later one overrides an earlier. */
void scope_visit(const struct scope *scope,
                 void (*visit)(const struct scope *, const char *variable, void *argument),
                 void *argument);
/* NULL if it is unset or empty. */
const char *scope_value(const struct scope *scope, const char *name);

/* Whether a value is one of the ways to write yes. */
bool value_is_yes(const char *value);
/* Warns that a NAME=VALUE is not followed. */
void scope_warn(const struct scope *scope, const char *variable, const char *reason);

/* These add to a request that holds what the command line says. */
void foreign_add_to_request(const struct scope *scope, struct placement_request *request);
void intel_add_to_request(const struct scope *scope, struct placement_request *request);

/* Adds the variables that Open MPI's mca_base_env_list names to the job's. */
void foreign_export_variables(const struct scope *scope);

/* The scheduler's allocation. Zeros stand for what it does not say. */
struct allocation {
    int tasks, cpus_per_task;
};

/* Warns of one that has several machines, and gives zeros for it. */
struct allocation allocation_read(struct options *options);

#endif
