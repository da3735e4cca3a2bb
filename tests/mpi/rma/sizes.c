/* Runs of bytes, at the sizes where an operation changes its path. The target goes in and out of
 * MPI meanwhile, so that a large operation is begun by one end and finished by the other. */
/* ranks: 2 3 */
/* settings: HEARTH_CROWDED=no HEARTH_WINDOW_PATIENCE_MICROSECONDS=1 */
/* settings: HEARTH_CROWDED=no HEARTH_WINDOW_PATIENCE_MICROSECONDS=1000 HEARTH_STREAMING=yes */
#include "windows.h"

enum { K = 1024, SKEW = 3, LARGEST = 300 * K + 1, BYTES = SKEW + LARGEST + 1 };

static const int sizes[] = {1,         8,          16,          17,      40,     41,
                            8 * K - 1, 8 * K,      16 * K - 1,  16 * K,  32 * K, 32 * K + 1,
                            64 * K,    96 * K - 1, 128 * K + 1, 256 * K, LARGEST};

static uint8_t model[BYTES], given[LARGEST], fetched[BYTES];
static uint64_t seed = 1;

static void randomise(uint8_t *data, int bytes)
{
    uint8_t first = test_random(&seed);
    for (int i = 0; i < bytes; i++)
        data[i] = first + i + i / 251;
}

/* Nothing is flushed between the accumulates, which must keep their order. */
static void operate(const struct window *w, int target, int bytes)
{
    CHECK(bytes > 0 && bytes <= LARGEST);
    MPI_Aint start = at(w, target, SKEW);
    MPI_Datatype type = MPI_UINT8_T;
    randomise(given, bytes);
    MPI_Put(given, bytes, type, target, start, bytes, type, w->win);
    MPI_Win_flush(target, w->win);
    memcpy(model + SKEW, given, bytes);

    randomise(given, bytes);
    MPI_Accumulate(given, 1, type, target, start, 1, type, MPI_REPLACE, w->win);
    MPI_Accumulate(given, bytes, type, target, start, bytes, type, MPI_SUM, w->win);
    MPI_Get_accumulate(given, bytes, type, fetched, bytes, type, target, start, bytes, type,
                       MPI_BXOR, w->win);
    MPI_Win_flush_local(target, w->win);
    model[SKEW] = given[0];
    for (int i = 0; i < bytes; i++)
        model[SKEW + i] += given[i];
    CHECK(memcmp(fetched, model + SKEW, bytes) == 0);
    for (int i = 0; i < bytes; i++)
        model[SKEW + i] ^= given[i];

    MPI_Win_flush(target, w->win);
    fetched[bytes] = 0x5a;
    MPI_Get(fetched, bytes, type, target, start, bytes, type, w->win);
    MPI_Win_flush(target, w->win);
    CHECK(memcmp(fetched, model + SKEW, bytes) == 0 && fetched[bytes] == 0x5a);

    MPI_Request request;
    memset(fetched, 0, bytes);
    MPI_Rget(fetched, bytes, type, target, start, bytes, type, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(memcmp(fetched, model + SKEW, bytes) == 0);
}

/* Deliveries of many runs each. */
static void operate_on_runs(const struct window *w, int target, int run)
{
    enum { TOTAL = 60 * K };
    int runs = TOTAL / run, stride = run + 3;
    MPI_Datatype type;
    MPI_Type_vector(runs, run, stride, MPI_UINT8_T, &type);
    MPI_Type_commit(&type);
    randomise(given, TOTAL);
    MPI_Accumulate(given, runs * run, MPI_UINT8_T, target, at(w, target, SKEW), 1, type, MPI_SUM,
                   w->win);
    MPI_Win_flush(target, w->win);
    MPI_Get(fetched, runs * run, MPI_UINT8_T, target, at(w, target, SKEW), 1, type, w->win);
    MPI_Win_flush(target, w->win);
    int wrong = 0;
    for (int i = 0; i < runs * run; i++)
        wrong += fetched[i] != (model[SKEW + i / run * stride + i % run] += given[i]);
    CHECK_EQUAL(wrong, 0);
    MPI_Type_free(&type);
}

static void poll_fitfully(MPI_Request *request)
{
    for (int is_done = 0; !is_done; MPI_Test(request, &is_done, MPI_STATUS_IGNORE))
        if (test_random(&seed) % 8 == 0)
            randomise(given, 32 * K);
}

/* Rank `origin` acts on its neighbour; with MPI_ANY_SOURCE all do at once. */
static void test_round(enum kind kind, int origin)
{
    struct window w = window_open(kind, BYTES);
    int target = (world_rank + 1) % world_size;
    memset(model, 0, BYTES);
    MPI_Win_lock_all(0, w.win);
    if (origin == world_rank || origin == MPI_ANY_SOURCE)
        for (int i = 0; i < LENGTH_OF(sizes); i++) {
            operate(&w, target, sizes[i]);
            if (sizes[i] < 16 * K)
                operate_on_runs(&w, target, sizes[i]);
        }
    MPI_Win_unlock_all(w.win);
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    poll_fitfully(&request);

    int left = (world_rank + world_size - 1) % world_size;
    MPI_Sendrecv(model, BYTES, MPI_BYTE, target, 0, fetched, BYTES, MPI_BYTE, left, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(memcmp(w.base, fetched, BYTES) == 0);
    window_close(&w);
}

int main(void)
{
    test_start();
    const enum kind kinds[] = {ALLOCATED, CREATED, DYNAMIC};
    for (int i = 0; i < LENGTH_OF(kinds); i++) {
        test_round(kinds[i], 0);
        test_round(kinds[i], MPI_ANY_SOURCE);
    }
    return test_finish();
}
