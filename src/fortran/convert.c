#include "fortran/convert.h"

#include <stdlib.h>
#include <string.h>

struct scratch_block {
    struct scratch_block *next;
    max_align_t data[];
};

void *scratch_take(struct scratch *scratch, int64_t count, size_t size)
{
    const size_t unit = _Alignof(max_align_t);
    size_t bytes;
    if (__builtin_mul_overflow(count > 0 ? count : 0, size, &bytes) || bytes > PTRDIFF_MAX)
        bytes = PTRDIFF_MAX;
    if (bytes <= sizeof scratch->room - scratch->used) {
        void *taken = scratch->room + scratch->used;
        scratch->used += (bytes + unit - 1) / unit * unit;
        return taken;
    }
    struct scratch_block *block = allocate(sizeof *block + bytes);
    block->next = scratch->blocks;
    scratch->blocks = block;
    return block->data;
}

void scratch_release(struct scratch *scratch)
{
    while (scratch->blocks) {
        struct scratch_block *block = scratch->blocks;
        scratch->blocks = block->next;
        free(block);
    }
}

char *name_f2c(struct scratch *scratch, const char *text, string_length length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    char *result = scratch_take(scratch, (int64_t)length + 1, 1);
    memcpy(result, text, length);
    result[length] = '\0';
    return result;
}

char *string_f2c(struct scratch *scratch, const char *text, string_length length)
{
    char *result = name_f2c(scratch, text, length);
    return result + strspn(result, " ");
}

char *string_room(struct scratch *scratch)
{
    enum { LONGEST = 8192 };
    _Static_assert(MPI_MAX_LIBRARY_VERSION_STRING <= LONGEST, "the longest string fits");
    char *room = scratch_take(scratch, LONGEST, 1);
    room[0] = '\0';
    return room;
}

void string_c2f(const char *text, char *result, string_length length)
{
    size_t used = strnlen(text, length);
    memcpy(result, text, used);
    memset(result + used, ' ', length - used);
}

MPI_Request *requests_f2c(struct scratch *scratch, const MPI_Fint *requests, int count)
{
    MPI_Request *result = scratch_take(scratch, count, sizeof *result);
    for (int i = 0; i < count; i++)
        result[i] = PMPI_Request_f2c(requests[i]);
    return result;
}

void requests_c2f(const MPI_Request *requests, MPI_Fint *result, int count)
{
    MPI_Fint null = PMPI_Request_c2f(MPI_REQUEST_NULL);
    /* No call on an array of requests changes one but to null. */
    for (int i = 0; i < count; i++)
        if (requests[i] == MPI_REQUEST_NULL)
            result[i] = null;
}

MPI_Datatype *datatypes_f2c(struct scratch *scratch, const MPI_Fint *datatypes, int64_t count)
{
    MPI_Datatype *result = scratch_take(scratch, count, sizeof *result);
    for (int64_t i = 0; i < count; i++)
        result[i] = PMPI_Type_f2c(datatypes[i]);
    return result;
}

MPI_Datatype *datatypes_room(struct scratch *scratch, int64_t count)
{
    MPI_Datatype *result = scratch_take(scratch, count, sizeof *result);
    for (int64_t i = 0; i < count; i++)
        result[i] = MPI_DATATYPE_NULL;
    return result;
}

void datatypes_c2f(const MPI_Datatype *datatypes, MPI_Fint *result, int64_t count)
{
    for (int64_t i = 0; i < count && datatypes[i] != MPI_DATATYPE_NULL; i++)
        result[i] = PMPI_Type_c2f(datatypes[i]);
}

int peer_count(MPI_Fint comm)
{
    MPI_Comm c_comm = PMPI_Comm_f2c(comm);
    int is_inter = 0, count = 0;
    if (c_comm != MPI_COMM_NULL && PMPI_Comm_test_inter(c_comm, &is_inter) == MPI_SUCCESS)
        (is_inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(c_comm, &count);
    return count;
}

int neighbor_count(MPI_Fint comm, bool incoming)
{
    MPI_Comm c_comm = PMPI_Comm_f2c(comm);
    int topology = MPI_UNDEFINED, count = 0;
    if (c_comm != MPI_COMM_NULL)
        PMPI_Topo_test(c_comm, &topology);
    if (topology == MPI_CART) {
        PMPI_Cartdim_get(c_comm, &count);
        return 2 * count;
    }
    if (topology == MPI_GRAPH) {
        int rank;
        PMPI_Comm_rank(c_comm, &rank);
        PMPI_Graph_neighbors_count(c_comm, rank, &count);
    } else if (topology == MPI_DIST_GRAPH) {
        int sources, destinations, weighted;
        PMPI_Dist_graph_neighbors_count(c_comm, &sources, &destinations, &weighted);
        count = incoming ? sources : destinations;
    }
    return count;
}
