/* What a simulated program may call besides MPI. HEARTH_SIMULATED is defined for it. */
#pragma once

#include <stdbool.h>

/* A barrier that costs nothing and makes no progress. All ranks go on at the time of the last one's
 * arrival, which it returns, in seconds. */
double simulator_align(void);

/* Lets time pass as if the rank computed. */
void simulator_compute(double seconds);

/* From now on, a rank's first touch of a shared page that exists already is no page fault. So a
 * short warm-up can stand for one in which every rank has had every role. */
void simulator_settle(void);

/* Whether the calling rank's time, counts and sites go into the report. They do from main on. */
void simulator_report(bool is_wanted);
