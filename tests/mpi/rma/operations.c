/* Random operations, with random datatypes on every side, against a model of the target's memory.
 * Each rank works on the next one's window, at an odd address. */
/* ranks: 1 2 3 */
/* settings: HEARTH_CROSS_COPY=off */
/* settings: HEARTH_WINDOW_PATIENCE_MICROSECONDS=0 */
#include "windows.h"

enum { LARGEST_COUNT = 20000, CELLS = 3 * LARGEST_COUNT, SKEW = 1, STEPS = 48 };

static uint64_t seed;
static int target;

static int random_below(int limit)
{
    return (int)(test_random(&seed) % limit);
}

/* `count` of `type` hold the ints at these positions. */
struct layout {
    MPI_Datatype type;
    int count, positions[LARGEST_COUNT];
};

static void choose_layout(struct layout *layout, int ints)
{
    int style = random_below(5), block = ints % 4 ? 1 : ints / 4;
    for (int i = 0; i < ints; i++)
        layout->positions[i] = style == 1   ? i / block * (block + 1) + i % block
                               : style == 2 ? 2 * (ints - i) + random_below(2)
                               : style == 3 ? 2 * i
                                            : i;
    layout->type = MPI_INT;
    layout->count = style == 1 || style == 2 ? 1 : ints;
    if (style == 1)
        MPI_Type_vector(ints / block, block, block + 1, MPI_INT, &layout->type);
    else if (style == 2)
        MPI_Type_create_indexed_block(ints, 1, layout->positions, MPI_INT, &layout->type);
    else if (style == 3)
        MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &layout->type);
    MPI_Type_commit(&layout->type);
}

static void free_layout(struct layout *layout)
{
    if (layout->type != MPI_INT)
        MPI_Type_free(&layout->type);
}

enum verb { PUT, GET, ACCUMULATE, GET_ACCUMULATE, VERBS };
enum form { PLAIN, LARGE, REQUEST, LARGE_REQUEST, FORMS };

static struct layout from, to, back;
static int origin[CELLS], result[CELLS], expected[CELLS], model[CELLS];

#define ORIGIN origin, from.count, from.type
#define RESULT result, back.count, back.type
#define TARGET target, where, to.count, to.type
#define IN_FORM(call, request_call, ...)                                                           \
    (form == PLAIN     ? call(__VA_ARGS__)                                                         \
     : form == LARGE   ? call##_c(__VA_ARGS__)                                                     \
     : form == REQUEST ? request_call(__VA_ARGS__, &request)                                       \
                       : request_call##_c(__VA_ARGS__, &request))

static void issue(enum verb verb, enum form form, MPI_Aint where, MPI_Op op, MPI_Win win)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (verb == PUT)
        IN_FORM(MPI_Put, MPI_Rput, ORIGIN, TARGET, win);
    else if (verb == GET)
        IN_FORM(MPI_Get, MPI_Rget, RESULT, TARGET, win);
    else if (verb == ACCUMULATE)
        IN_FORM(MPI_Accumulate, MPI_Raccumulate, ORIGIN, TARGET, op, win);
    else
        IN_FORM(MPI_Get_accumulate, MPI_Rget_accumulate, ORIGIN, RESULT, TARGET, op, win);
    /* The operation keeps what it needs of its datatypes. */
    free_layout(&from);
    free_layout(&to);
    free_layout(&back);
    if (form >= REQUEST)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    else if (form == PLAIN)
        MPI_Win_flush_local(target, win);
    else
        MPI_Win_flush_local_all(win);
}

static int combine(MPI_Op op, int old, int operand)
{
    if (op == MPI_SUM)
        return old + operand;
    if (op == MPI_MAX)
        return old > operand ? old : operand;
    return op == MPI_BXOR ? old ^ operand : op == MPI_REPLACE ? operand : old;
}

static void take_step(const struct window *w, int step)
{
    static const int limits[] = {1, 1, 8, 8, 300, 300, 3000, LARGEST_COUNT};
    const MPI_Op ops[] = {MPI_SUM, MPI_MAX, MPI_BXOR, MPI_REPLACE, MPI_NO_OP};
    enum verb verb = step % VERBS;
    int ints = 1 + random_below(limits[random_below(LENGTH_OF(limits))]), first = random_below(50);
    int reach = 2 * ints + 2;
    MPI_Op op = verb == PUT   ? MPI_REPLACE
                : verb == GET ? MPI_NO_OP
                              : ops[random_below(LENGTH_OF(ops) - (verb == ACCUMULATE))];
    choose_layout(&from, ints);
    choose_layout(&to, ints);
    choose_layout(&back, ints);
    for (int i = 0; i < reach; i++) {
        origin[i] = random_below(1000);
        result[i] = expected[i] = -1;
    }
    for (int i = 0; i < ints; i++) {
        int *cell = &model[first + to.positions[i]];
        if (verb == GET || verb == GET_ACCUMULATE)
            expected[back.positions[i]] = *cell;
        *cell = combine(op, *cell, origin[from.positions[i]]);
    }
    issue(verb, step / VERBS % FORMS, at(w, target, SKEW + first * sizeof(int)), op, w->win);
    CHECK(memcmp(result, expected, reach * sizeof(int)) == 0);
    MPI_Win_flush_all(w->win);
}

static void test_random_operations(enum kind kind)
{
    struct window w = window_open(kind, SKEW + sizeof model);
    memset(model, 0, sizeof model);
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w.win);
    for (int step = 0; step < STEPS; step++)
        take_step(&w, step);
    MPI_Win_unlock(target, w.win);
    MPI_Sendrecv(model, CELLS, MPI_INT, target, 0, expected, CELLS, MPI_INT, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(w.base[0] == 0 && memcmp(w.base + SKEW, expected, sizeof expected) == 0);
    window_close(&w);
}

/* Accumulates from one origin take effect in order, with no flush between them. */
static void test_ordering(const struct window *w)
{
    enum { ROUNDS = 3000 };
    static int values[ROUNDS], olds[ROUNDS];
    MPI_Aint where = at(w, target, 0);
    int twos[] = {2, 2};
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    for (int i = 0; i < ROUNDS; i++) {
        values[i] = i;
        MPI_Accumulate(&values[i], 1, MPI_INT, target, where, 1, MPI_INT, MPI_REPLACE, w->win);
        MPI_Accumulate(twos, 2, MPI_INT, target, where, 2, MPI_INT, MPI_PROD, w->win);
        MPI_Accumulate(twos, 1, MPI_INT, target, where, 1, MPI_INT, MPI_SUM, w->win);
        if (i % 1000 == 999)
            MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, &olds[i], 1, MPI_INT, target, where, 1,
                               MPI_INT, MPI_NO_OP, w->win);
    }
    MPI_Win_unlock(target, w->win);
    for (int i = 999; i < ROUNDS; i += 1000)
        CHECK_EQUAL(olds[i], 2 * i + 2);
}

/* The padding of a pair is not the pair's to write. */
static void test_padded_pairs(const struct window *w)
{
    enum { PAIRS = 2000 };
    static struct pair {
        short value, padding;
        int index;
    } given[PAIRS], olds[PAIRS];
    struct pair *own = (void *)w->base;
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < PAIRS; i++) {
        own[i] = (struct pair){(short)(i % 7), 77, 1};
        given[i] = (struct pair){3, 88, 2};
    }
    MPI_Win_fence(0, w->win);
    MPI_Get_accumulate(given, PAIRS, MPI_SHORT_INT, olds, PAIRS, MPI_SHORT_INT, target,
                       at(w, target, 0), PAIRS, MPI_SHORT_INT, MPI_MAXLOC, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    for (int i = 0; i < PAIRS; i++) {
        CHECK(olds[i].value == i % 7 && olds[i].index == 1);
        CHECK_EQUAL(own[i].value, i % 7 < 3 ? 3 : i % 7);
        CHECK_EQUAL(own[i].index, i % 7 < 3 ? 2 : 1);
        CHECK_EQUAL(own[i].padding, 77);
    }
}

/* Compare-and-swap looks at every byte of its element, and touches no other. */
static void test_swap_widths(const struct window *w)
{
    const MPI_Datatype types[] = {MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T};
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    for (int i = 0; i < 2 * LENGTH_OF(types); i++) {
        int bytes = 1 << i / 2, offset = 8 + i % 2;
        unsigned char before[24], after[24], wanted[8], compare[8], old[8];
        pattern_fill(before, sizeof before, i);
        pattern_fill(wanted, sizeof wanted, 100);
        MPI_Put(before, 24, MPI_BYTE, target, at(w, target, 0), 24, MPI_BYTE, w->win);
        MPI_Win_flush(target, w->win);
        for (int wrong_byte = 0; wrong_byte <= bytes; wrong_byte++) {
            for (int k = 0; k < bytes; k++)
                compare[k] = before[offset + k] ^ (k == wrong_byte);
            MPI_Compare_and_swap(wanted, compare, old, types[i / 2], target, at(w, target, offset),
                                 w->win);
            MPI_Win_flush(target, w->win);
            CHECK(memcmp(old, before + offset, bytes) == 0);
        }
        MPI_Get(after, 24, MPI_BYTE, target, at(w, target, 0), 24, MPI_BYTE, w->win);
        MPI_Win_flush(target, w->win);
        memcpy(before + offset, wanted, bytes);
        CHECK(memcmp(before, after, sizeof before) == 0);
    }
    MPI_Win_unlock(target, w->win);
}

static void test_short_origin(const struct window *w)
{
    int start[] = {1, 2, 3}, ten = 10, olds[3], news[3];
    MPI_Aint where = at(w, target, 0);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    MPI_Accumulate(start, 3, MPI_INT, target, where, 3, MPI_INT, MPI_REPLACE, w->win);
    MPI_Get_accumulate(&ten, 1, MPI_INT, olds, 3, MPI_INT, target, where, 3, MPI_INT, MPI_SUM,
                       w->win);
    MPI_Get_accumulate(NULL, 0, MPI_INT, news, 3, MPI_INT, target, where, 3, MPI_INT, MPI_NO_OP,
                       w->win);
    MPI_Win_unlock(target, w->win);
    CHECK(olds[0] == 1 && olds[1] == 2 && olds[2] == 3);
    CHECK(news[0] == 11 && news[1] == 2 && news[2] == 3);
}

int main(void)
{
    test_start();
    seed = world_rank;
    target = (world_rank + 1) % world_size;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        test_random_operations(kind);
        struct window w = window_open(kind, 16000);
        test_ordering(&w);
        test_swap_widths(&w);
        test_short_origin(&w);
        test_padded_pairs(&w);
        window_close(&w);
    }
    return test_finish();
}
