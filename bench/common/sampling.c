#include "sampling.h"

#include <stdio.h>
#include <time.h>

enum { SAMPLES = 3, BOUNCE_BATCHES = 5, BOUNCE_TRIPS = 100, MOST_BYTES = 1 << 30 };

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool request_parse(const char *text, struct request *request)
{
    request->text = text;
    int fields =
        sscanf(text, "%31[a-z_]:%10zu:%4d", request->workload, &request->bytes, &request->threads);
    return fields == 3 && request->bytes <= MOST_BYTES && request->threads >= 0;
}

/* The microseconds that a cache line takes to cross. The best batch had no interrupt. */
static double measure_bounce(const struct sampler *sampler)
{
    static long hits;
    if (!sampler->lines || sampler->process > 1)
        return 0;
    atomic_long *ball = &sampler->lines->ball;
    double least = 1;
    for (int batch = 0; batch < BOUNCE_BATCHES; batch++) {
        double start = seconds_now();
        for (int trip = 0; trip < BOUNCE_TRIPS; trip++, hits += 2) {
            await_count(ball, hits + sampler->process);
            atomic_store_explicit(ball, hits + sampler->process + 1, memory_order_release);
        }
        double seconds = seconds_now() - start;
        least = seconds < least ? seconds : least;
    }
    return least * 1e6 / (2 * BOUNCE_TRIPS);
}

/* Finds how many rounds fill a sample. A long time is believed only if it repeats, because page
 * faults, new connections and stalls also cause one. */
static long warm_up(const struct sampler *sampler)
{
    double enough = sampler->sample_seconds / 4;
    for (long rounds = 1;; rounds *= 4) {
        double seconds = sampler->time_rounds(rounds);
        if (seconds >= enough && (seconds = sampler->time_rounds(rounds)) >= enough)
            return (long)((double)rounds * sampler->sample_seconds / seconds) + 1;
    }
}

void sample_print(const struct request *request, double value, double before, double after)
{
    printf("sample %s %.6g %.4g %.4g\n", request->text, value, before, after);
    fflush(stdout);
}

void sample_case(const struct sampler *sampler, const struct request *request,
                 int operations_per_round)
{
    long rounds = warm_up(sampler);
    double values[SAMPLES], bounces[SAMPLES + 1] = {measure_bounce(sampler)};
    for (int i = 0; i < SAMPLES; i++) {
        values[i] = sampler->time_rounds(rounds) * 1e6 / (double)rounds / operations_per_round;
        bounces[i + 1] = measure_bounce(sampler);
    }
    /* Printing wakes the launcher, which would disturb the next sample. */
    for (int i = 0; i < SAMPLES && sampler->process == 0; i++)
        sample_print(request, values[i], bounces[i], bounces[i + 1]);
}

void sample_once(const struct sampler *sampler, const struct request *request,
                 int operations_per_round)
{
    double value = sampler->time_rounds(1) * 1e6 / operations_per_round;
    if (sampler->process == 0)
        sample_print(request, value, 0, 0);
}
