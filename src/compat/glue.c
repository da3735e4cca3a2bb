#include "compat/glue.h"

#include "api/call.h"
#include "comm/topology.h"

enum { MOST_ADDED_CODES = 1 << 20 };

/* Codes that the program adds lie above MPI_ERR_LASTCODE. Where the foreign one is the larger, the
 * two ranges trade places, so that any other number survives a round trip. */
static int swap_added_codes(int code)
{
    int64_t shift = (int64_t)FOREIGN_ERR_LASTCODE - MPI_ERR_LASTCODE;
    int64_t above_native = (int64_t)code - MPI_ERR_LASTCODE, above_foreign = above_native - shift;
    if (shift > 0 && above_native > 0 && above_native <= MOST_ADDED_CODES)
        return (int)(code + shift);
    if (shift > 0 && above_foreign > 0 && above_foreign <= MOST_ADDED_CODES)
        return (int)(code - shift);
    return code;
}

int error_to_native(int code)
{
    return swap_added_codes(error_constant_to_native(code));
}

int failure_to_foreign(int code)
{
    return error_constant_to_foreign(swap_added_codes(code));
}

/* Replaces the weak definition in api/processes.c. */
int spawn_code_for_program(int error);

int spawn_code_for_program(int error)
{
    return error_to_foreign(error);
}

int glue_raise(const char *call, int error)
{
    return error_to_foreign(call_raise(call, error, (struct error_owner){0, OBJECT_NONE}));
}

void string_to_foreign(char *foreign, size_t room, const char *native, int *length)
{
    size_t kept = strnlen(native, room - 1);
    memcpy(foreign, native, kept);
    foreign[kept] = '\0';
    if (length)
        *length = (int)kept;
}

MPI_Status *status_to_native(const FOREIGN_Status *foreign, MPI_Status *native)
{
    /* The public fields may be uninitialised; the calls that read them are in statuses.c. */
    status_unset(native);
    status_set_bytes(native, foreign_status_bytes(foreign));
    native->MPI_internal[STATUS_CANCELLED] = foreign_status_cancelled(foreign);
    return native;
}

void status_update_any(FOREIGN_Status *foreign, const MPI_Status *native)
{
    if (native->MPI_SOURCE != UNSET)
        foreign->FOREIGN_SOURCE = rank_to_foreign(native->MPI_SOURCE);
    if (native->MPI_TAG != UNSET)
        foreign->FOREIGN_TAG = tag_to_foreign(native->MPI_TAG);
    if (native->MPI_ERROR != UNSET)
        foreign->FOREIGN_ERROR = error_to_foreign(native->MPI_ERROR);
    int64_t bytes = status_bytes(native);
    int cancelled = native->MPI_internal[STATUS_CANCELLED];
    if (bytes != UNSET || cancelled != UNSET)
        foreign_status_set(foreign, bytes != UNSET ? bytes : foreign_status_bytes(foreign),
                           cancelled != UNSET ? cancelled : foreign_status_cancelled(foreign));
}

int glue_peer_count(FOREIGN_Comm comm)
{
    const struct comm *object = handle_object(comm_to_native(comm), OBJECT_COMM);
    return object ? object->peer_count : 0;
}

int neighbour_count(FOREIGN_Comm comm, bool outgoing)
{
    const struct comm *object = handle_object(comm_to_native(comm), OBJECT_COMM);
    struct neighbours neighbours;
    if (!object || topology_neighbours(object, &neighbours) != MPI_SUCCESS)
        return 0;
    return outgoing ? neighbours.out_count : neighbours.in_count;
}

bool is_root(int root, FOREIGN_Comm comm)
{
    const struct comm *object = handle_object(comm_to_native(comm), OBJECT_COMM);
    return object && object->rank == root;
}

int64_t edge_count(const int *degrees, int count)
{
    int64_t edges = 0;
    for (int i = 0; degrees && i < count; i++) {
        if (degrees[i] < 0)
            return 0;
        edges += degrees[i];
    }
    return edges;
}
