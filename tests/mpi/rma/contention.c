/* No update is lost when all ranks go for the same words, on any kind of window and any path. */
/* ranks: 2 3 8 32 */
/* settings: HEARTH_CROSS_COPY=off */
/* settings: HEARTH_WINDOW_PATIENCE_MICROSECONDS=0 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
#include "windows.h"

#include <stddef.h>

enum { BULK = 1500, SMALL = 3, NOBODY = -1 };

struct memory {
    int64_t counters[BULK];
    double real;
    int64_t left, right; /* equal whenever no exclusive lock is held */
    int64_t guarded;
    int tail, next, is_blocked;
};

#define AT(w, rank, field) at(w, rank, offsetof(struct memory, field))

static int rounds;

static int64_t sum_over_ranks(int64_t value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

static int64_t add_by_swapping(const struct window *w, int64_t guess)
{
    for (;;) {
        int64_t wanted = guess + 1, seen;
        MPI_Compare_and_swap(&wanted, &guess, &seen, MPI_INT64_T, 0, AT(w, 0, counters), w->win);
        MPI_Win_flush(0, w->win);
        if (seen == guess)
            return seen;
        guess = seen;
    }
}

/* Bulk updates are rare enough for the gate to open between them. */
static void test_mixed_counters(const struct window *w)
{
    static int64_t ones[BULK], olds[BULK];
    for (int i = 0; i < BULK; i++)
        ones[i] = 1;
    MPI_Aint counters = AT(w, 0, counters);
    int64_t last = -1, smalls = 0, bulks = 0;
    uint64_t seed = world_rank;
    double half = 0.5, old_real;
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < rounds; round++) {
        uint64_t choice = test_random(&seed) % 400;
        olds[0] = last + 1;
        if (choice == 0 || round == rounds / 2) {
            MPI_Accumulate(ones, BULK, MPI_INT64_T, 0, counters, BULK, MPI_INT64_T, MPI_SUM,
                           w->win);
            bulks++;
        } else if (choice == 1 || round == rounds / 4) {
            MPI_Get_accumulate(ones, SMALL, MPI_INT64_T, olds, SMALL, MPI_INT64_T, 0, counters,
                               SMALL, MPI_INT64_T, MPI_SUM, w->win);
            smalls++;
        } else if (choice < 100) {
            MPI_Accumulate(ones, 1, MPI_INT64_T, 0, counters, 1, MPI_INT64_T, MPI_SUM, w->win);
        } else if (choice < 150) {
            olds[0] = add_by_swapping(w, last + 1);
        } else {
            MPI_Fetch_and_op(ones, olds, MPI_INT64_T, 0, counters, MPI_SUM, w->win);
        }
        MPI_Fetch_and_op(&half, &old_real, MPI_DOUBLE, 0, AT(w, 0, real), MPI_SUM, w->win);
        MPI_Win_flush(0, w->win);
        CHECK(olds[0] > last);
        last = olds[0];
    }
    MPI_Win_unlock_all(w->win);

    smalls = sum_over_ranks(smalls);
    bulks = sum_over_ranks(bulks);
    const struct memory *own = (void *)w->base;
    for (int i = 0; world_rank == 0 && i < BULK; i++)
        CHECK_EQUAL(own->counters[i],
                    i == 0 ? (int64_t)rounds * world_size : bulks + (i < SMALL ? smalls : 0));
    CHECK(world_rank != 0 || own->real == 0.5 * rounds * world_size);
}

/* Columns of four rows, the last of which has the counter. Only a few reach that row. */
static void test_counter_beside_columns(const struct window *w)
{
    enum { ROWS = 4, ROW = BULK / ROWS, COUNTER = (ROWS - 1) * ROW };
    const int64_t ones[ROWS] = {1, 1, 1, 1};
    MPI_Datatype columns[2];
    for (int i = 0; i < 2; i++) {
        MPI_Type_vector(ROWS - 1 + i, 1, ROW, MPI_INT64_T, &columns[i]);
        MPI_Type_commit(&columns[i]);
    }
    int64_t *own = ((struct memory *)w->base)->counters, old, reaching = 0;
    memset(own, 0, BULK * sizeof *own);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < rounds; round++) {
        bool reaches = round % 500 == 499;
        reaching += reaches;
        MPI_Fetch_and_op(ones, &old, MPI_INT64_T, 0, AT(w, 0, counters[COUNTER]), MPI_SUM, w->win);
        MPI_Accumulate(ones, ROWS - 1 + reaches, MPI_INT64_T, 0, AT(w, 0, counters), 1,
                       columns[reaches], MPI_SUM, w->win);
        MPI_Win_flush(0, w->win);
    }
    MPI_Win_unlock_all(w->win);
    reaching = sum_over_ranks(reaching);
    for (int at = 0; world_rank == 0 && at <= COUNTER; at += ROW)
        CHECK_EQUAL(own[at], (int64_t)rounds * world_size + (at == COUNTER ? reaching : 0));
    MPI_Type_free(&columns[0]);
    MPI_Type_free(&columns[1]);
}

static int64_t get(const struct window *w, int rank, MPI_Aint where)
{
    int64_t value;
    MPI_Get(&value, 1, MPI_INT64_T, rank, where, 1, MPI_INT64_T, w->win);
    MPI_Win_flush(rank, w->win);
    return value;
}

static void increment(const struct window *w, int rank, MPI_Aint where)
{
    int64_t value = get(w, rank, where) + 1;
    MPI_Put(&value, 1, MPI_INT64_T, rank, where, 1, MPI_INT64_T, w->win);
    MPI_Win_flush(rank, w->win);
}

static void test_readers_and_writers(const struct window *w)
{
    int turns = rounds / 8 / 3 * 3 + 3;
    for (int turn = 0; turn < turns; turn++) {
        int rank = turn / 3 % 2, role = (turn + world_rank) % 3;
        if (role == 2)
            MPI_Win_lock_all(0, w->win);
        else
            MPI_Win_lock(role ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, rank, 0, w->win);
        if (role == 0) {
            increment(w, rank, AT(w, rank, left));
            increment(w, rank, AT(w, rank, right));
        }
        CHECK_EQUAL(get(w, rank, AT(w, rank, left)), get(w, rank, AT(w, rank, right)));
        if (role == 2)
            MPI_Win_unlock_all(w->win);
        else
            MPI_Win_unlock(rank, w->win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(sum_over_ranks(((struct memory *)w->base)->left), turns / 3 * world_size);
}

static int exchange(const struct window *w, int rank, MPI_Aint where, int value, MPI_Op op)
{
    int old;
    MPI_Fetch_and_op(&value, &old, MPI_INT, rank, where, op, w->win);
    MPI_Win_flush(rank, w->win);
    return old;
}

static void mcs_lock(const struct window *w)
{
    int self = world_rank;
    exchange(w, self, AT(w, self, next), NOBODY, MPI_REPLACE);
    exchange(w, self, AT(w, self, is_blocked), true, MPI_REPLACE);
    int ahead = exchange(w, 0, AT(w, 0, tail), self, MPI_REPLACE);
    if (ahead == NOBODY)
        return;
    exchange(w, ahead, AT(w, ahead, next), self, MPI_REPLACE);
    while (exchange(w, self, AT(w, self, is_blocked), 0, MPI_NO_OP))
        continue;
}

static void mcs_unlock(const struct window *w)
{
    int self = world_rank, nobody = NOBODY, tail, next;
    MPI_Compare_and_swap(&nobody, &self, &tail, MPI_INT, 0, AT(w, 0, tail), w->win);
    MPI_Win_flush(0, w->win);
    if (tail == self)
        return;
    do
        next = exchange(w, self, AT(w, self, next), 0, MPI_NO_OP);
    while (next == NOBODY);
    exchange(w, next, AT(w, next, is_blocked), false, MPI_REPLACE);
}

static void test_mcs_lock(const struct window *w)
{
    int turns = rounds / 20 + 2, last = world_size - 1;
    ((struct memory *)w->base)->tail = NOBODY;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, w->win);
    for (int turn = 0; turn < turns; turn++) {
        mcs_lock(w);
        increment(w, last, AT(w, last, guarded));
        mcs_unlock(w);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_EQUAL(get(w, last, AT(w, last, guarded)), turns * world_size);
    MPI_Win_unlock_all(w->win);
}

int main(void)
{
    test_start();
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct window w = window_open(kind, sizeof(struct memory));
        bool is_slow = kind == CREATED || kind == CREATED_MIXED || kind == DYNAMIC;
        rounds = (is_slow ? 1000 : 40000) / world_size;
        test_mixed_counters(&w);
        test_counter_beside_columns(&w);
        rounds = 1000 / world_size;
        test_readers_and_writers(&w);
        test_mcs_lock(&w);
        window_close(&w);
    }
    return test_finish();
}
