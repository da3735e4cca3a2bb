/* Reduction operators and error handlers written in Fortran.
 *
 * These callbacks take a handle, which we must convert, and carry no state that could say which
 * Fortran procedure is meant. So each procedure gets a slot for good, and each slot has a C
 * function of its own, a trampoline, that knows the slot's number. */
#include "fortran/binding.h"

#include <stdatomic.h>

enum { SLOTS = 256 };

/* Applies a macro to the hexadecimal digits of each slot's number. */
/* clang-format off */
#define SIXTEEN(X, h) X(h##0) X(h##1) X(h##2) X(h##3) X(h##4) X(h##5) X(h##6) X(h##7) \
                      X(h##8) X(h##9) X(h##a) X(h##b) X(h##c) X(h##d) X(h##e) X(h##f)
#define EACH_SLOT(X) SIXTEEN(X, 0) SIXTEEN(X, 1) SIXTEEN(X, 2) SIXTEEN(X, 3) \
                     SIXTEEN(X, 4) SIXTEEN(X, 5) SIXTEEN(X, 6) SIXTEEN(X, 7) \
                     SIXTEEN(X, 8) SIXTEEN(X, 9) SIXTEEN(X, a) SIXTEEN(X, b) \
                     SIXTEEN(X, c) SIXTEEN(X, d) SIXTEEN(X, e) SIXTEEN(X, f)
/* clang-format on */

typedef void procedure(void);
typedef procedure *_Atomic slot;

/* Returns the procedure's slot among `count`, or -1 if all are taken by others. Relaxed order is
 * enough: a slot never changes again, and whoever calls its trampoline got that through MPI. */
static int claim_slot(slot *slots, int count, procedure *wanted)
{
    for (int i = 0; i < count; i++) {
        procedure *present = NULL;
        if (atomic_compare_exchange_strong_explicit(&slots[i], &present, wanted,
                                                    memory_order_relaxed, memory_order_relaxed) ||
            present == wanted)
            return i;
    }
    return -1;
}

/* Operators. The length passes through, so one trampoline serves both widths. */

typedef void operator_procedure(void *in, void *inout, void *length, MPI_Fint *datatype);
typedef void operator_trampoline(void *in, void *inout, void *length, MPI_Datatype *datatype);

static slot operators[SLOTS];

__attribute__((noinline)) static void run_operator(void *in, void *inout, void *length,
                                                   MPI_Datatype *datatype, int number)
{
    procedure *run = atomic_load_explicit(&operators[number], memory_order_relaxed);
    ((operator_procedure *)run)(in, inout, length, &(MPI_Fint){PMPI_Type_c2f(*datatype)});
}

#define DEFINE_OPERATOR(digits)                                                                    \
    static void operator_##digits(void *in, void *inout, void *length, MPI_Datatype *datatype)     \
    {                                                                                              \
        run_operator(in, inout, length, datatype, 0x##digits);                                     \
    }
#define NAME_OPERATOR(digits) operator_##digits,

EACH_SLOT(DEFINE_OPERATOR)
static operator_trampoline *const operator_trampolines[SLOTS] = {EACH_SLOT(NAME_OPERATOR)};

static int create_operator(procedure *user_fn, int commute, bool large, MPI_Op *op)
{
    int number = claim_slot(operators, SLOTS, user_fn);
    if (number < 0)
        return raise_error(NULL, MPI_ERR_OP,
                           "a program may make operators of at most 256 Fortran procedures");
    operator_trampoline *trampoline = operator_trampolines[number];
    return large ? MPI_Op_create_c((MPI_User_function_c *)trampoline, commute, op)
                 : MPI_Op_create((MPI_User_function *)trampoline, commute, op);
}

static void trampoline_op_create(procedure *user_fn, const MPI_Fint *commute, MPI_Fint *op,
                                 MPI_Fint *ierror)
{
    MPI_Op made = MPI_OP_NULL;
    set_ierror(ierror, create_operator(user_fn, *commute, false, &made));
    *op = PMPI_Op_c2f(made);
}
ALL_NAMES(trampoline_op_create, op_create, OP_CREATE);

static void op_create_c(procedure *user_fn, const MPI_Fint *commute, MPI_Fint *op, MPI_Fint *ierror)
{
    MPI_Op made = MPI_OP_NULL;
    set_ierror(ierror, create_operator(user_fn, *commute, true, &made));
    *op = PMPI_Op_c2f(made);
}
F08_NAMES(op_create_c, op_create_c);

/* Error handlers. Each kind of object has a quarter of the slots. */

enum trampoline_kind { FOR_COMM, FOR_FILE, FOR_WIN, FOR_SESSION, OBJECT_KINDS };
enum { SLOTS_PER_KIND = SLOTS / OBJECT_KINDS };

typedef void handler_procedure(MPI_Fint *object, MPI_Fint *code);
typedef void handler_trampoline(void *object, int *code, ...);

static slot handlers[SLOTS];

static MPI_Fint object_c2f(enum trampoline_kind kind, const void *object)
{
    switch (kind) {
    case FOR_COMM:
        return PMPI_Comm_c2f(*(const MPI_Comm *)object);
    case FOR_FILE:
        return PMPI_File_c2f(*(const MPI_File *)object);
    case FOR_WIN:
        return PMPI_Win_c2f(*(const MPI_Win *)object);
    default:
        return PMPI_Session_c2f(*(const MPI_Session *)object);
    }
}

__attribute__((noinline)) static void run_handler(const void *object, int *code, int number)
{
    procedure *run = atomic_load_explicit(&handlers[number], memory_order_relaxed);
    ((handler_procedure *)run)(&(MPI_Fint){object_c2f(number / SLOTS_PER_KIND, object)}, code);
}

#define DEFINE_HANDLER(digits)                                                                     \
    static void handler_##digits(void *object, int *code, ...)                                     \
    {                                                                                              \
        run_handler(object, code, 0x##digits);                                                     \
    }
#define NAME_HANDLER(digits) handler_##digits,

EACH_SLOT(DEFINE_HANDLER)
static handler_trampoline *const handler_trampolines[SLOTS] = {EACH_SLOT(NAME_HANDLER)};

static int create_handler(enum trampoline_kind kind, procedure *handler, MPI_Errhandler *made)
{
    int first = (int)kind * SLOTS_PER_KIND;
    int number = claim_slot(handlers + first, SLOTS_PER_KIND, handler);
    if (number < 0)
        return raise_error(NULL, MPI_ERR_OTHER,
                           "a program may make error handlers of at most 64 Fortran procedures "
                           "for each kind of object");
    handler_trampoline *trampoline = handler_trampolines[first + number];
    switch (kind) {
    case FOR_COMM:
        return MPI_Comm_create_errhandler((MPI_Comm_errhandler_function *)trampoline, made);
    case FOR_FILE:
        return MPI_File_create_errhandler((MPI_File_errhandler_function *)trampoline, made);
    case FOR_WIN:
        return MPI_Win_create_errhandler((MPI_Win_errhandler_function *)trampoline, made);
    default:
        return MPI_Session_create_errhandler((MPI_Session_errhandler_function *)trampoline, made);
    }
}

#define CREATE_ERRHANDLER(kind, KIND)                                                              \
    static void kind##_create_errhandler(procedure *handler, MPI_Fint *result, MPI_Fint *ierror)   \
    {                                                                                              \
        MPI_Errhandler made = MPI_ERRHANDLER_NULL;                                                 \
        set_ierror(ierror, create_handler(FOR_##KIND, handler, &made));                            \
        *result = PMPI_Errhandler_c2f(made);                                                       \
    }                                                                                              \
    ALL_NAMES(kind##_create_errhandler, kind##_create_errhandler, KIND##_CREATE_ERRHANDLER)

CREATE_ERRHANDLER(comm, COMM);
CREATE_ERRHANDLER(file, FILE);
CREATE_ERRHANDLER(win, WIN);
CREATE_ERRHANDLER(session, SESSION);
MPIF_NAMES(comm_create_errhandler, errhandler_create, ERRHANDLER_CREATE);
