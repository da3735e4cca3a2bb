/* Evens out the ranks of an oversubscribed job over its CPUs.
 *
 * Ranks that wait for each other go at the pace of the CPU that has most of them. Wake-ups leave
 * them unevenly spread, and since ranks that yield let no CPU go idle, the kernel takes a tenth of
 * a second or more to mend that. So while all ranks are yielding, one on each CPU now and then
 * takes a *census* of where they are, and moves if its own CPU has two more than another. */
#ifndef HEARTH_WAIT_BALANCE_H
#define HEARTH_WAIT_BALANCE_H

#include <stdbool.h>
#include <stdint.h>

/* Returns true if the thread has moved. Its affinity mask stays as it was. */
bool balance_after_yield(int cpu, int64_t now);

/* Before a nap or a move, after which the rank may be on any CPU. */
void balance_forget_cpu(void);

#endif
