/* Arguments whose C form needs memory: strings and arrays of handles. */
#ifndef HEARTH_FORTRAN_CONVERT_H
#define HEARTH_FORTRAN_CONVERT_H

#include "fortran/binding.h"

/* Memory that lasts until the entry point returns. Small needs are met from its stack. */
struct scratch {
    size_t used;
    struct scratch_block *blocks;
    _Alignas(max_align_t) char room[1024];
};

#define SCRATCH(name)                                                                              \
    struct scratch name __attribute__((cleanup(scratch_release)));                                 \
    (name).used = 0, (name).blocks = NULL

/* A negative count, which the C call will refuse, counts as 0 here and below. */
void *scratch_take(struct scratch *scratch, int64_t count, size_t size);
void scratch_release(struct scratch *scratch);

/* Drops the blanks that pad a string. A name keeps those in front. */
char *string_f2c(struct scratch *scratch, const char *text, string_length length);
char *name_f2c(struct scratch *scratch, const char *text, string_length length);

/* An empty C string with room for the longest that MPI returns. */
char *string_room(struct scratch *scratch);

/* Cuts or pads `text` to `length`. */
void string_c2f(const char *text, char *result, string_length length);

MPI_Request *requests_f2c(struct scratch *scratch, const MPI_Fint *requests, int count);
void requests_c2f(const MPI_Request *requests, MPI_Fint *result, int count);
MPI_Datatype *datatypes_f2c(struct scratch *scratch, const MPI_Fint *datatypes, int64_t count);
MPI_Datatype *datatypes_room(struct scratch *scratch, int64_t count);
void datatypes_c2f(const MPI_Datatype *datatypes, MPI_Fint *result, int64_t count);

/* The lengths of the arrays of MPI_Alltoallw and of MPI_Neighbor_alltoallw. */
int peer_count(MPI_Fint comm);
int neighbor_count(MPI_Fint comm, bool incoming);

#endif
