#include "object/errhandler.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "base/own_abi.h"
#include "base/tsan.h"
#include "object/abort.h"
#include "object/error_code.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

struct errhandler {
    struct object object;
    enum object_kind serves; /* OBJECT_NONE for the predefined ones, which serve any */
    int owners;              /* how many of its references are those of objects that have it */
    void (*function)(void);
    errhandler_invoker *invoke;
};

static struct errhandler errors_are_fatal, errors_abort, errors_return;
/* MPI_ERRORS_ARE_FATAL where the program has not asked for it. In MPICH, the errors of such an
 * object go where those of no object do, so they follow a later change of MPI_COMM_WORLD's. */
static struct errhandler fatal_by_default;
struct object errhandler_null_file = {.errhandler = &errors_return};

static atomic_bool self_handler_was_chosen;

/* Keeps one thread from releasing an object's handler while another is taking it. */
FORK_SAFE_MUTEX(lock);

__attribute__((constructor)) static void register_predefined_handlers(void)
{
    object_register_predefined(&errors_are_fatal.object, OBJECT_ERRHANDLER, MPI_ERRORS_ARE_FATAL);
    object_register_predefined(&errors_abort.object, OBJECT_ERRHANDLER, MPI_ERRORS_ABORT);
    object_register_predefined(&errors_return.object, OBJECT_ERRHANDLER, MPI_ERRORS_RETURN);
    fatal_by_default.object.index = errors_are_fatal.object.index;
    fatal_by_default.object.kind = OBJECT_ERRHANDLER;
}

struct errhandler *errhandler_create(enum object_kind serves, void (*function)(void),
                                     errhandler_invoker *invoke)
{
    struct errhandler *errhandler = memory_new(sizeof *errhandler);
    *errhandler = (struct errhandler){.serves = serves, .function = function, .invoke = invoke};
    object_register(&errhandler->object, OBJECT_ERRHANDLER);
    return errhandler;
}

void errhandler_set_invoker(struct errhandler *errhandler, errhandler_invoker *invoke)
{
    errhandler->invoke = invoke;
}

void errhandler_add_predefined(const void *handle, errhandler_invoker *invoke)
{
    static struct errhandler added;
    added.invoke = invoke;
    object_register_predefined(&added.object, OBJECT_ERRHANDLER, handle);
}

static struct errhandler *errhandler_retain(struct errhandler *errhandler)
{
    if (errhandler)
        object_retain(&errhandler->object);
    return errhandler;
}

void errhandler_release(struct errhandler *errhandler)
{
    if (!errhandler || !object_release(&errhandler->object))
        return;
    object_unregister(&errhandler->object);
    free(errhandler);
}

static const char *plural_of(enum object_kind kind)
{
    switch (kind) {
    case OBJECT_COMM:
        return "communicators";
    case OBJECT_WIN:
        return "windows";
    case OBJECT_FILE:
        return "files";
    default:
        return "sessions";
    }
}

int errhandler_check_kind(const struct errhandler *errhandler, enum object_kind kind)
{
    if (errhandler->serves == OBJECT_NONE || errhandler->serves == kind)
        return MPI_SUCCESS;
    return fail(MPI_ERR_ARG, "errhandler was created for %s; pass one for %s",
                plural_of(errhandler->serves), plural_of(kind));
}

/* The caller holds the lock. */
static void replace(struct object *owner, struct errhandler *errhandler)
{
    if (errhandler_retain(errhandler))
        errhandler->owners++;
    if (owner->errhandler)
        owner->errhandler->owners--;
    errhandler_release(owner->errhandler);
    owner->errhandler = errhandler;
}

void errhandler_assign(struct object *owner, struct errhandler *errhandler)
{
    pthread_mutex_lock(&lock);
    replace(owner, errhandler);
    pthread_mutex_unlock(&lock);
}

void errhandler_choose(struct object *owner, struct errhandler *errhandler)
{
    errhandler_assign(owner, errhandler);
    if (owner->index == (uintptr_t)MPI_COMM_SELF)
        atomic_store_explicit(&self_handler_was_chosen, true, memory_order_relaxed);
}

struct errhandler *errhandler_of(const struct object *owner)
{
    pthread_mutex_lock(&lock);
    struct errhandler *errhandler = errhandler_retain(owner->errhandler);
    pthread_mutex_unlock(&lock);
    return errhandler;
}

void errhandler_inherit(struct object *heir, const struct object *owner)
{
    pthread_mutex_lock(&lock);
    replace(heir, owner->errhandler);
    pthread_mutex_unlock(&lock);
}

int errhandler_free(struct errhandler *errhandler)
{
    pthread_mutex_lock(&lock);
    bool is_stale = !object_is_predefined(&errhandler->object) &&
                    atomic_load_explicit(&errhandler->object.references, memory_order_relaxed) ==
                        errhandler->owners;
    pthread_mutex_unlock(&lock);
    if (is_stale)
        return fail(MPI_ERR_ERRHANDLER, "errhandler was freed before; free each handle once");
    errhandler_release(errhandler);
    return MPI_SUCCESS;
}

struct errhandler *errhandler_default(void)
{
    return own_abi.has_mpich_handlers ? &fatal_by_default : &errors_are_fatal;
}

struct errhandler *errhandler_initial(void)
{
    /* Not from `settings`, which are loaded only when the library is opened. */
    const char *name = getenv("HEARTH_INITIAL_ERRHANDLER");
    if (name && !strcasecmp(name, "mpi_errors_return"))
        return &errors_return;
    if (name && !strcasecmp(name, "mpi_errors_abort"))
        return &errors_abort;
    return errhandler_default();
}

static _Noreturn void end_job(const char *call, int code)
{
    int error_class;
    error_code_class(code, &error_class);
    char meaning[MPI_MAX_ERROR_STRING];
    error_code_text(code, meaning);
    const char *name = error_code_name(code), *detail = error_detail(code);
    fflush(stdout);
    if (name && *detail)
        warn("%s: %s (%s)", call, detail, name);
    else if (name)
        warn("%s: %s", call, meaning);
    else
        warn("%s: %s (error code %d)", call, *meaning ? meaning : "the program's own error", code);
    job_abort(error_class);
}

/* Errors that belong to no object go to MPI_COMM_SELF. Before MPI 4.0 they went to MPI_COMM_WORLD,
 * and programs of that time set only its handler, so it serves until the other is chosen. */
static struct object *owner_of_last_resort(void)
{
    bool is_self = atomic_load_explicit(&self_handler_was_chosen, memory_order_relaxed);
    return object_find((uintptr_t)(is_self ? MPI_COMM_SELF : MPI_COMM_WORLD), OBJECT_COMM);
}

int errhandler_raise(struct object *owner, enum object_kind kind, const char *call, int code)
{
    struct errhandler *errhandler = NULL;
    if (owner && owner->kind == OBJECT_ERRHANDLER) {
        errhandler = errhandler_retain(CONTAINER_OF(owner, struct errhandler, object));
        owner = NULL;
    } else if (owner || kind == OBJECT_FILE) {
        errhandler = errhandler_of(owner ? owner : &errhandler_null_file);
    }
    if (!errhandler || errhandler == &fatal_by_default) {
        owner = owner_of_last_resort();
        errhandler = owner ? errhandler_of(owner) : errhandler_initial();
    }
    int depth = tsan_step_out(); /* a handler may exit, throw or jump */
    if (errhandler->invoke)
        code = errhandler->invoke(errhandler->function, errhandler->serves, owner, code);
    else if (errhandler != &errors_return)
        end_job(call, code);
    tsan_step_back_in(depth);
    errhandler_release(errhandler);
    return code;
}
