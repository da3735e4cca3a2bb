/* Balanced factors, by a search over non-increasing sequences of divisors.
 *
 * Handing out prime factors greedily is not enough: for 72 in two dimensions it gives 12 x 6, and
 * the best is 9 x 8. */
#include "comm/grid.h"

#include <limits.h>
#include <string.h>

/* An int has at most this many divisors, and fewer prime factors than bits. */
enum { MOST_DIVISORS = 1600, MOST_FACTORS = 32 };

struct factor_search {
    int divisors[MOST_DIVISORS], divisor_count; /* ascending */
    int count;
    int trial[MOST_FACTORS], best[MOST_FACTORS];
    int best_spread;
};

static void list_divisors(struct factor_search *search, int product)
{
    int count = 0;
    for (int small = 1; small <= product / small; small++)
        if (product % small == 0)
            search->divisors[count++] = small;
    for (int i = count - 1; i >= 0; i--)
        if (product / search->divisors[i] != search->divisors[i])
            search->divisors[count++] = product / search->divisors[i];
    search->divisor_count = count;
}

/* base^exponent, or something above INT_MAX. */
static int64_t bounded_power(int64_t base, int exponent)
{
    int64_t power = 1;
    while (exponent-- > 0 && power <= INT_MAX)
        power *= base;
    return power;
}

/* Of two equally spread results, the better has the larger small factors. */
static bool trial_is_better(const struct factor_search *search)
{
    int last = search->count - 1, spread = search->trial[0] - search->trial[last];
    if (spread != search->best_spread)
        return spread < search->best_spread;
    while (last > 0 && search->trial[last] == search->best[last])
        last--;
    return search->trial[last] > search->best[last];
}

/* Tries each way to write `rest` as the factors from position `at` on, none above `limit`. */
static void extend(struct factor_search *search, int at, int rest, int limit)
{
    int left = search->count - at;
    if (left == 0 && trial_is_better(search)) {
        search->best_spread = search->trial[0] - search->trial[at - 1];
        memcpy(search->best, search->trial, sizeof search->best);
    }
    if (left == 0)
        return;
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= limit; i++) {
        int factor = search->divisors[i];
        if (rest % factor != 0 || bounded_power(factor, left) < rest)
            continue;
        search->trial[at] = factor;
        /* To match the best so far, no factor may be below this. */
        int64_t least = max64(1, (int64_t)search->trial[0] - search->best_spread);
        if (factor >= least && bounded_power(least, left - 1) <= rest / factor)
            extend(search, at + 1, rest / factor, factor);
    }
}

void grid_factorise(int product, int count, int *factors)
{
    struct factor_search search = {.count = (int)min64(count, MOST_FACTORS),
                                   .best_spread = INT_MAX};
    list_divisors(&search, product);
    if (count > 0)
        extend(&search, 0, product, product);
    for (int i = 0; i < count; i++)
        factors[i] = i < search.count ? search.best[i] : 1;
}
