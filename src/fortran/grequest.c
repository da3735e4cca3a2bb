/* Generalized requests with Fortran callbacks. */
#include "fortran/binding.h"

#include <stdlib.h>

typedef void query_procedure(MPI_Aint *state, MPI_Status *status, MPI_Fint *ierror);
typedef void free_procedure(MPI_Aint *state, MPI_Fint *ierror);
typedef void cancel_procedure(MPI_Aint *state, MPI_Fint *complete, MPI_Fint *ierror);

struct grequest {
    query_procedure *on_query;
    free_procedure *on_free;
    cancel_procedure *on_cancel;
    MPI_Aint *state; /* the program's own variable: programs expect to see a callback change it */
};

static int run_query(void *context, MPI_Status *status)
{
    struct grequest *grequest = context;
    MPI_Fint error = MPI_SUCCESS;
    grequest->on_query(grequest->state, status, &error);
    return error;
}

static int run_free(void *context)
{
    struct grequest *grequest = context;
    MPI_Fint error = MPI_SUCCESS;
    grequest->on_free(grequest->state, &error);
    free(grequest);
    return error;
}

static int run_cancel(void *context, int complete)
{
    struct grequest *grequest = context;
    MPI_Fint error = MPI_SUCCESS;
    grequest->on_cancel(grequest->state, &(MPI_Fint){complete != 0}, &error);
    return error;
}

static void grequest_start(query_procedure *on_query, free_procedure *on_free,
                           cancel_procedure *on_cancel, MPI_Aint *state, MPI_Fint *request,
                           MPI_Fint *ierror)
{
    struct grequest *grequest = allocate(sizeof *grequest);
    *grequest = (struct grequest){on_query, on_free, on_cancel, state};
    MPI_Request made = MPI_REQUEST_NULL;
    int error = MPI_Grequest_start(run_query, run_free, run_cancel, grequest, &made);
    if (error != MPI_SUCCESS)
        free(grequest);
    *request = PMPI_Request_c2f(made);
    set_ierror(ierror, error);
}
ALL_NAMES(grequest_start, grequest_start, GREQUEST_START);
