#include "base/memory.h"
#include "tool/sweep/sweep.h"

#include <math.h>
#include <stdlib.h>

/* Of a normal distribution, 5% lies more standard deviations than this from the mean. */
#define CRITICAL_DEVIATIONS 1.96

/* With one run of each, only a large difference is beyond the noise. With more, the runs tell. */
#define HOPELESS_RATIO 1.5
#define LOSING_RATIO 1.05

static int compare_numbers(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Below 0 if `a` is the better. */
static int compare_scores(const struct sweep *sweep, double a, double b)
{
    return sweep->metric.higher_is_better ? compare_numbers(&b, &a) : compare_numbers(&a, &b);
}

static const double *scores_of(const struct trial *trial)
{
    return trial->figures ? trial->figures : trial->seconds;
}

static struct summary summarise(const double *values, int count)
{
    double *sorted = memory_copy(values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    struct summary summary = {(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[0],
                              sorted[count - 1]};
    free(sorted);
    return summary;
}

static void summarise_all(struct sweep *sweep)
{
    for (struct trial *trial = sweep->trials; trial < sweep->trials + sweep->trial_count; trial++)
        if (trial->run_count) {
            trial->time = summarise(trial->seconds, trial->run_count);
            trial->score = summarise(scores_of(trial), trial->run_count);
        }
}

/* One that was dropped has had no chance to slow down with the machine, so it never wins. */
static int compare_trials(const void *first, const void *second, void *sweep)
{
    const struct trial *a = first, *b = second;
    if (!a->run_count != !b->run_count)
        return a->run_count ? -1 : 1;
    if (a->is_dropped != b->is_dropped)
        return a->is_dropped - b->is_dropped;
    int order = compare_scores(sweep, a->score.median, b->score.median);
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

static enum standing standing_against(const struct sweep *sweep, const struct trial *trial,
                                      const struct trial *best)
{
    double upsets = 0;
    for (int i = 0; i < trial->run_count; i++)
        for (int j = 0; j < best->run_count; j++)
            upsets += (1 - compare_scores(sweep, scores_of(trial)[i], scores_of(best)[j])) / 2.0;
    if (is_beyond_chance(upsets, trial->run_count, best->run_count))
        return STANDING_SLOWER;
    return upsets > 0 || is_beyond_chance(0, trial->run_count, best->run_count) ? STANDING_IN_NOISE
                                                                                : STANDING_UNSURE;
}

void sweep_rank(struct sweep *sweep)
{
    struct trial *best = sweep->trials, *end = best + sweep->trial_count;
    summarise_all(sweep);
    qsort_r(best, sweep->trial_count, sizeof *best, compare_trials, sweep);
    for (struct trial *trial = best; trial < end; trial++)
        trial->standing = !trial->run_count ? STANDING_NONE
                          : trial == best   ? STANDING_BEST
                                            : standing_against(sweep, trial, best);
}

static bool is_losing(const struct sweep *sweep, const struct trial *trial,
                      const struct trial *best)
{
    struct summary own = trial->score, other = best->score;
    bool is_higher = sweep->metric.higher_is_better;
    bool overlaps = is_higher ? own.most >= other.least : own.least <= other.most;
    double ratio = trial->run_count > 1 ? LOSING_RATIO : HOPELESS_RATIO;
    double smaller = fabs(is_higher ? own.median : other.median);
    return !overlaps && fabs(own.median - other.median) > (ratio - 1) * smaller;
}

void sweep_drop_losers(struct sweep *sweep)
{
    struct trial *best = sweep->trials, *end = best + sweep->trial_count;
    summarise_all(sweep);
    for (struct trial *trial = sweep->trials; trial < end; trial++)
        if (compare_trials(trial, best, sweep) < 0)
            best = trial;
    for (struct trial *trial = sweep->trials; trial < end; trial++)
        trial->is_dropped |= !trial->run_count || is_losing(sweep, trial, best);
}
