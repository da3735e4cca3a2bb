/* What the machine, the affinity mask and the cgroup leave to this process. */
#ifndef HEARTH_TOPO_LIMITS_H
#define HEARTH_TOPO_LIMITS_H

#include <stdint.h>

/* CPUs in the affinity mask, or the cgroup's CPU quota rounded up if that is less. */
int limits_usable_cpus(void);

/* Bytes that could still be used without an out-of-memory kill. Reads files: not for hot paths. */
int64_t limits_free_memory(void);

#endif
