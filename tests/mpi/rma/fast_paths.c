/* A call whose two ends have the same count and datatype takes a fast path. It has the effect and
 * the error class of the same call with a duplicate of the datatype at the target, which cannot. */
/* ranks: 1 2 3 */
#include "windows.h"

enum { BYTES = 160 };
enum call { PUT, GET, ACCUMULATE, GET_ACCUMULATE, CALLS };

struct arguments {
    enum call call;
    MPI_Datatype type;
    MPI_Op op;
    int count, displacement;
};

struct effect {
    int error_class;
    unsigned char window[BYTES], result[BYTES];
};

static MPI_Win win;
static int target;

/* As reals of any width, these bytes make ordinary numbers. */
static void fill(unsigned char *bytes, int seed)
{
    for (int i = 0; i < BYTES; i++)
        bytes[i] = (unsigned char)(0xb8 + (i * seed + seed) % 7);
}

static int make_call(const struct arguments *it, MPI_Datatype there, void *result)
{
    unsigned char operand[BYTES];
    fill(operand, 2);
    switch (it->call) {
    case PUT:
        return MPI_Put(operand, it->count, it->type, target, it->displacement, it->count, there,
                       win);
    case GET:
        return MPI_Get(result, it->count, it->type, target, it->displacement, it->count, there,
                       win);
    case ACCUMULATE:
        return MPI_Accumulate(operand, it->count, it->type, target, it->displacement, it->count,
                              there, it->op, win);
    default:
        return MPI_Get_accumulate(operand, it->count, it->type, result, it->count, it->type, target,
                                  it->displacement, it->count, there, it->op, win);
    }
}

static struct effect effect_of(const struct arguments *it, MPI_Datatype there)
{
    struct effect effect = {0};
    fill(effect.window, 3);
    MPI_Put(effect.window, BYTES, MPI_BYTE, target, 0, BYTES, MPI_BYTE, win);
    MPI_Win_flush(target, win);
    effect.error_class = error_class_of(make_call(it, there, effect.result));
    MPI_Win_flush(target, win);
    MPI_Get(effect.window, BYTES, MPI_BYTE, target, 0, BYTES, MPI_BYTE, win);
    MPI_Win_flush(target, win);
    return effect;
}

/* Returns how many of the calls succeeded. */
static int compare_everywhere(struct arguments it, MPI_Datatype duplicate)
{
    const int counts[] = {-1, 0, 1, 3}, places[] = {-1, 0, 3, BYTES - 8, BYTES - 7, BYTES};
    int successes = 0;
    for (int c = 0; c < LENGTH_OF(counts); c++)
        for (int p = 0; p < LENGTH_OF(places); p++) {
            it.count = counts[c];
            it.displacement = places[p];
            struct effect fast = effect_of(&it, it.type), slow = effect_of(&it, duplicate);
            CHECK_EQUAL(fast.error_class, slow.error_class);
            CHECK(memcmp(fast.window, slow.window, BYTES) == 0);
            CHECK(memcmp(fast.result, slow.result, BYTES) == 0);
            successes += it.count > 0 && fast.error_class == MPI_SUCCESS;
        }
    return successes;
}

static void compare_type(MPI_Datatype type)
{
    const MPI_Op ops[] = {MPI_REPLACE, MPI_NO_OP, MPI_SUM,    MPI_PROD,   MPI_MIN,
                          MPI_LXOR,    MPI_BAND,  MPI_MAXLOC, MPI_OP_NULL};
    MPI_Datatype duplicate;
    MPI_Type_dup(type, &duplicate);
    for (enum call call = 0; call < CALLS; call++)
        for (int i = 0; i < (call < ACCUMULATE ? 1 : LENGTH_OF(ops)); i++) {
            int successes = compare_everywhere(
                (struct arguments){.call = call, .type = type, .op = ops[i]}, duplicate);
            CHECK(successes > 0 || ops[i] != MPI_REPLACE);
        }
    MPI_Type_free(&duplicate);
}

int main(void)
{
    test_start();
    const MPI_Datatype types[] = {MPI_BYTE,
                                  MPI_CHAR,
                                  MPI_C_BOOL,
                                  MPI_SHORT,
                                  MPI_INT,
                                  MPI_UINT64_T,
                                  MPI_AINT,
                                  MPI_FLOAT,
                                  MPI_DOUBLE,
                                  MPI_2INT,
                                  MPI_C_FLOAT_COMPLEX,
                                  MPI_C_DOUBLE_COMPLEX,
                                  MPI_FLOAT_INT,
                                  MPI_DOUBLE_INT,
                                  MPI_SHORT_INT,
                                  MPI_PACKED};
    target = (world_rank + 1) % world_size;
    const enum kind kinds[] = {ALLOCATED, CREATED};
    for (int k = 0; k < LENGTH_OF(kinds); k++) {
        struct window w = window_open(kinds[k], BYTES);
        win = w.win;
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
        MPI_Win_lock_all(0, win);
        for (int i = 0; i < LENGTH_OF(types); i++)
            compare_type(types[i]);
        MPI_Win_unlock_all(win);
        window_close(&w);
    }
    return test_finish();
}
