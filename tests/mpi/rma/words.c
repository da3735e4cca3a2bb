/* Ranks take turns at single elements, which makes the library go over from its lock to the
 * processor's atomics. Every operation and width gives the same results before and after. */
/* ranks: 2 3 */
#include "windows.h"

enum { TURNS = 160, GUARD = 0x5a, OFFSET = 16, BYTES = 48 };

union element {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f;
    double d;
    long double ld;
};

static void set(union element *element, MPI_Datatype type, int value)
{
    memset(element, 0, sizeof *element);
    if (type == MPI_INT8_T)
        element->i8 = (int8_t)value;
    else if (type == MPI_INT16_T)
        element->i16 = (int16_t)value;
    else if (type == MPI_INT32_T)
        element->i32 = value;
    else if (type == MPI_INT64_T)
        element->i64 = value;
    else if (type == MPI_FLOAT)
        element->f = (float)value;
    else if (type == MPI_DOUBLE)
        element->d = value;
    else
        element->ld = value;
}

static bool holds(MPI_Datatype type, const union element *element, int value)
{
    union element wanted;
    set(&wanted, type, value);
    return type == MPI_LONG_DOUBLE ? element->ld == wanted.ld : element->i64 == wanted.i64;
}

/* Rank `turn` acts; all follow the model. MPI_OP_NULL stands for compare-and-swap. */
static int take_turn(const struct window *w, MPI_Datatype type, MPI_Op op, int turn, int model)
{
    int value = turn % 11 - 5, guess = model + turn / 5 % 2;
    union element given, compare, old;
    set(&given, type, value);
    set(&compare, type, guess);
    set(&old, type, 0);
    if (turn % world_size == world_rank) {
        if (op == MPI_OP_NULL)
            MPI_Compare_and_swap(&given, &compare, &old, type, 0, at(w, 0, OFFSET), w->win);
        else
            MPI_Fetch_and_op(&given, &old, type, 0, at(w, 0, OFFSET), op, w->win);
        MPI_Win_flush(0, w->win);
        CHECK(holds(type, &old, model));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (op == MPI_SUM)
        return model + value;
    if (op == MPI_MAX)
        return model > value ? model : value;
    return op == MPI_REPLACE || (op == MPI_OP_NULL && guess == model) ? value : model;
}

static void test_type(enum kind kind, MPI_Datatype type, bool is_integer)
{
    const MPI_Op ops[] = {MPI_SUM, MPI_NO_OP, MPI_REPLACE, MPI_MAX,
                          is_integer ? MPI_OP_NULL : MPI_SUM};
    struct window w = window_open(kind, BYTES);
    int size;
    MPI_Type_size(type, &size);
    memset(w.base, GUARD, BYTES);
    memset(w.base + OFFSET, 0, size);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, w.win);
    for (int turn = 0, model = 0; turn < TURNS; turn++)
        model = take_turn(&w, type, ops[turn % LENGTH_OF(ops)], turn, model);
    MPI_Win_unlock_all(w.win);
    CHECK(w.base[OFFSET - 1] == GUARD && w.base[OFFSET + size] == GUARD);
    window_close(&w);
}

/* The standard forbids this, but what a program gets must not depend on the path. */
static void fetch_into_the_operand(enum kind kind)
{
    struct window w = window_open(kind, 2 * sizeof(int));
    int rank = (world_rank + 1) % world_size, one = 5, two[] = {6, 7};
    MPI_Win_fence(0, w.win);
    MPI_Fetch_and_op(&one, &one, MPI_INT, rank, at(&w, rank, 0), MPI_SUM, w.win);
    MPI_Get_accumulate(two, 2, MPI_INT, two, 2, MPI_INT, rank, at(&w, rank, 0), 2, MPI_INT, MPI_SUM,
                       w.win);
    MPI_Win_fence(0, w.win);
    CHECK(one == 0 && two[0] == 5 && two[1] == 0);
    CHECK(((int *)w.base)[0] == 11 && ((int *)w.base)[1] == 7);
    window_close(&w);
}

int main(void)
{
    test_start();
    const MPI_Datatype types[] = {MPI_INT8_T, MPI_INT16_T, MPI_INT32_T,    MPI_INT64_T,
                                  MPI_FLOAT,  MPI_DOUBLE,  MPI_LONG_DOUBLE};
    for (int i = 0; i < LENGTH_OF(types); i++) {
        test_type(ALLOCATED, types[i], i < 4);
        test_type(CREATED, types[i], i < 4);
    }
    fetch_into_the_operand(ALLOCATED);
    fetch_into_the_operand(CREATED);
    return test_finish();
}
