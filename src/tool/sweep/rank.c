#include "base/memory.h"
#include "tool/sweep/sweep.h"

#include <stdlib.h>

/* Of a normal distribution, 5% lies more standard deviations than this from the mean. */
#define CRITICAL_DEVIATIONS 1.96

static int compare_seconds(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static void summarise(struct trial *trial)
{
    int count = trial->run_count;
    double *sorted = memory_copy(trial->seconds, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_seconds);
    trial->least = sorted[0];
    trial->most = sorted[count - 1];
    trial->median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    free(sorted);
}

static int compare_trials(const void *first, const void *second)
{
    const struct trial *a = first, *b = second;
    if (!a->run_count != !b->run_count)
        return a->run_count ? -1 : 1;
    int order = compare_seconds(&a->median, &b->median);
    return order ? order : a->number - b->number;
}

/* Mann and Whitney's test, which assumes no distribution: run times have long tails. An *upset* is
 * a pair of runs, one of each trial, in which the slower trial's was the faster. */
static bool is_beyond_chance(double upsets, int runs, int other_runs)
{
    double pairs = runs * other_runs, variance = pairs * (runs + other_runs + 1) / 12;
    double shortfall = pairs / 2 - upsets - 0.5;
    return shortfall > 0 &&
           shortfall * shortfall > CRITICAL_DEVIATIONS * CRITICAL_DEVIATIONS * variance;
}

static enum standing standing_against(const struct trial *trial, const struct trial *best)
{
    double upsets = 0;
    for (int i = 0; i < trial->run_count; i++)
        for (int j = 0; j < best->run_count; j++)
            upsets += (1 - compare_seconds(&trial->seconds[i], &best->seconds[j])) / 2.0;
    if (is_beyond_chance(upsets, trial->run_count, best->run_count))
        return STANDING_SLOWER;
    return upsets > 0 || is_beyond_chance(0, trial->run_count, best->run_count) ? STANDING_IN_NOISE
                                                                                : STANDING_UNSURE;
}

void sweep_rank(struct sweep *sweep)
{
    struct trial *best = sweep->trials, *end = best + sweep->trial_count;
    for (struct trial *trial = best; trial < end; trial++)
        if (trial->run_count)
            summarise(trial);
    qsort(best, sweep->trial_count, sizeof *best, compare_trials);
    for (struct trial *trial = best; trial < end; trial++)
        trial->standing = !trial->run_count ? STANDING_NONE
                          : trial == best   ? STANDING_BEST
                                            : standing_against(trial, best);
}
