/* Going on from a hang that checking has caused, by not buffering a send or by holding a collective
 * until all members have come.
 *
 * Such a wait is no fault until the job is deadlocked, so a thread posts it only as a *suspicion*
 * (observe/finding.h): when it is asked what it waits for, or when it has waited long and there are
 * suppressions. Once the launcher has reported or suppressed it, the site is *excused*, and waits
 * there end as they would unchecked. */
#ifndef HEARTH_CHECK_SUSPICION_H
#define HEARTH_CHECK_SUSPICION_H

#include "observe/finding.h"
#include "p2p/request.h"

void suspicion_start(void);

/* Waits for the request that brings the members of a blocking collective together. False if it is
 * still active, because the site has been excused. */
bool suspicion_await_members(struct request *gathering, const struct site *site);

#endif
