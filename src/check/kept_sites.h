/* Many pending operations come from few sites, so each site is kept once, for good. */
#ifndef HEARTH_CHECK_KEPT_SITES_H
#define HEARTH_CHECK_KEPT_SITES_H

#include "observe/finding.h"

/* The calling thread's stack, in the MPI call of this name. */
const struct site *site_keep(const char *call);

/* A copy of a kept site in the job's memory. */
shared_address site_share(const struct site *kept);

#endif
