/* What looks suspicious but is correct gets no finding from --check, and gives the right data. */
/* ranks: 0 2 3 5 */
/* settings: HEARTH_CHECK=on */
/* settings: HEARTH_EAGER_BUDGET=0 */
#include "check.h"

#define WORLD MPI_COMM_WORLD

static int next, previous;

static MPI_Datatype int_and_double(void)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &type);
    MPI_Type_commit(&type);
    return type;
}

static void pass_on(const void *out, int out_count, MPI_Datatype out_type, void *in, int in_count,
                    MPI_Datatype in_type)
{
    MPI_Sendrecv(out, out_count, out_type, next, 0, in, in_count, in_type, previous, 0, WORLD,
                 MPI_STATUS_IGNORE);
}

static void equal_signatures_and_prefixes(void)
{
    int out[] = {1, 2, 3, 4}, in[4] = {0};
    MPI_Datatype column, mixed = int_and_double();
    MPI_Type_vector(2, 1, 2, MPI_INT, &column);
    MPI_Type_commit(&column);
    pass_on(out, 1, column, in, 2, MPI_2INT);
    CHECK(in[0] == 1 && in[1] == 3 && in[2] == 0);
    pass_on(out + 3, 1, MPI_INT, in, 1, mixed);
    CHECK_EQUAL(in[0], 4);
    pass_on(out, 0, MPI_FLOAT, in, 1, MPI_INT);
    pass_on(out, 2, MPI_INT, in, 16, MPI_PACKED);
    pass_on(in, 8, MPI_PACKED, out + 2, 2, MPI_INT);
    CHECK(out[2] == 1 && out[3] == 2);
    MPI_Type_free(&column);
    MPI_Type_free(&mixed);
}

/* Each message has the type of the receive that it matches, and no other's. */
static void matching_out_of_order(void)
{
    int whole = 7, whole_in = 0, cancelled;
    double real = 0.5, real_in = 0;
    MPI_Request requests[4];
    MPI_Status status;
    MPI_Issend("x", 1, MPI_CHAR, next, 1, WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    MPI_Barrier(WORLD);
    MPI_Send_init(&real, 1, MPI_DOUBLE, MPI_PROC_NULL, 1, WORLD, &requests[0]);
    MPI_Send_init(&whole, 1, MPI_INT, next, 1, WORLD, &requests[1]);
    MPI_Recv_init(&real_in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 2, WORLD, &requests[2]);
    MPI_Send_init(&real, 1, MPI_DOUBLE, next, 2, WORLD, &requests[3]);
    MPI_Startall(4, requests);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    MPI_Recv(&whole_in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    CHECK(whole_in == whole && real_in == real);
    MPI_Request_free(&requests[0]); /* the other three are inactive, and may stay */
}

static void collectives_with_different_arguments(void)
{
    int pair[2] = {world_rank, world_rank}, *all = test_allocate(2 * sizeof(int) * world_size);
    int told[2] = {0, 7 + world_rank};
    bool is_root = world_rank == 0;
    MPI_Request request;
    all[0] = all[1] = 0;
    MPI_Igather(is_root ? MPI_IN_PLACE : pair, is_root ? -1 : 2, is_root ? MPI_FLOAT : MPI_INT, all,
                is_root ? 1 : 9, is_root ? MPI_2INT : MPI_DATATYPE_NULL, 0, WORLD, &request);
    if (is_root)
        MPI_Bcast_c(told, 2, MPI_INT, 0, WORLD);
    else
        MPI_Bcast(told, 8, MPI_PACKED, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(told[1], 7);
    if (is_root)
        CHECK_EQUAL(all[2 * world_size - 1], world_size - 1);
    free(all);
}

/* The library's own messages are not buffered either. */
static void agreements_without_a_parent(void)
{
    MPI_Group group;
    MPI_Comm comm;
    int size;
    MPI_Comm_group(WORLD, &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_size(comm, &size);
    CHECK_EQUAL(size, world_size);
    MPI_Comm_disconnect(&comm);
    MPI_Group_free(&group);
}

/* The last message is received inside MPI_Finalize, and its request was freed. */
static int receive_at_the_end(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    int in = -1;
    MPI_Recv(&in, 1, MPI_INT, previous, 3, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(in, previous);
    return MPI_Barrier(WORLD);
}

int main(void)
{
    test_start();
    next = (world_rank + 1) % world_size;
    previous = (world_rank + world_size - 1) % world_size;
    equal_signatures_and_prefixes();

    matching_out_of_order();
    collectives_with_different_arguments();
    agreements_without_a_parent();

    int key;
    MPI_Request request;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, receive_at_the_end, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Isend(&world_rank, 1, MPI_INT, next, 3, WORLD, &request);
    MPI_Request_free(&request);
    return test_finish();
}
