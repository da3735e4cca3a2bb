/* Performance variables. A *gauge* is one session's view of one statistic.
 *
 * A level is always the statistic's present value. A sum starts stopped at 0, and grows with the
 * statistic while it runs; the statistic itself never changes, so sessions are independent.
 * Sessions and gauges are looked up before use, so any pointer may be passed. */
#ifndef HEARTH_RUNTIME_TOOL_COUNTERS_H
#define HEARTH_RUNTIME_TOOL_COUNTERS_H

#include "runtime/tool.h"

#include <mpi.h>

static inline bool statistic_is_level(enum p2p_statistic statistic)
{
    return tool_counters[statistic].variable_class == MPI_T_PVAR_CLASS_LEVEL;
}

MPI_T_pvar_session counter_session_create(void);
int counter_session_free(MPI_T_pvar_session session);
void counter_sessions_free_all(void);

int gauge_create(MPI_T_pvar_session session, enum p2p_statistic statistic,
                 MPI_T_pvar_handle *gauge);

struct gauge;
typedef int gauge_action(struct gauge *gauge, unsigned long long *value);

/* `value` is where to read to or write from; the first four do not use it. */
gauge_action gauge_free, gauge_start, gauge_stop, gauge_reset, gauge_read, gauge_write,
    gauge_read_and_reset;

int gauge_do(MPI_T_pvar_session session, MPI_T_pvar_handle gauge, gauge_action *action,
             unsigned long long *value);
/* On each gauge of the session that allows it. */
int gauge_do_all(MPI_T_pvar_session session, gauge_action *action);

#endif
