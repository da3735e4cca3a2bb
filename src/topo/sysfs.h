/* What Linux tells about one CPU in /sys. Each call reads a file or a few, some microseconds each.
 */
#ifndef HEARTH_TOPO_SYSFS_H
#define HEARTH_TOPO_SYSFS_H

#include "topo/machine.h"

/* Where /sys/devices is. Tests point it at a recorded machine. */
extern const char *sysfs_devices HIDDEN;

/* Reads a list of CPUs or nodes from a path below that. False if there is none. */
PRINTF_LIKE(2) bool sysfs_read_list(struct id_set *set, const char *format, ...);
/* -1 if there is none. */
PRINTF_LIKE(1) long sysfs_read_number(const char *format, ...);

/* The CPUs of the core, L3 or package that holds `cpu`. False if Linux does not tell. */
bool sysfs_read_object(enum level level, int cpu, struct id_set *cpus);

/* The lowest CPU of the L3 or package where the caller runs at this moment, or -1. Reads files only
 * the first time on each CPU. Safe from any thread. */
int sysfs_current_object(enum level level);

#endif
