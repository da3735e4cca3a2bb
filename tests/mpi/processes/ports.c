/* Ports, names and joining, between the even and the odd ranks of one job. */
/* ranks: 2 5 */
#include "comm/comm_check.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int side;
static MPI_Comm local;

static void open_port_for_all(char *port)
{
    if (world_rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, MPI_MAX_PORT_NAME, MPI_CHAR, 0, MPI_COMM_WORLD);
}

static void accept_after_a_caller_gave_up(const char *port)
{
    MPI_Comm inter;
    MPI_Info brief = info_with("timeout", "0.01");
    if (side)
        CHECK_ERROR(MPI_Comm_connect(port, brief, 0, local, &inter), MPI_ERR_PORT);
    MPI_Info_free(&brief);
    MPI_Barrier(MPI_COMM_WORLD);
    if (side)
        CHECK_ERROR(MPI_Comm_connect(port, MPI_INFO_NULL, size_of(local) - 1, local, &inter),
                    MPI_SUCCESS);
    else
        CHECK_ERROR(MPI_Comm_accept(world_rank ? NULL : port, MPI_INFO_NULL, 0, local, &inter),
                    MPI_SUCCESS);
    check_peers_and_free(&inter, !side, 2);
}

/* Rank 0 has opened the port, and takes no part unless it is the only caller. Several acceptors at
 * once each get one caller. */
static void accept_away_from_the_opener(const char *port)
{
    MPI_Comm inter;
    bool accepts = side == 1, connects = side == 0 && (world_rank > 0 || world_size == 2);
    for (int round = 0; round < 3 && (accepts || connects); round++) {
        int other = -1;
        if (accepts)
            OK(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter));
        else
            OK(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter));
        MPI_Sendrecv(&side, 1, MPI_INT, 0, 0, &other, 1, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
        CHECK_EQUAL(other, !side);
        MPI_Comm_disconnect(&inter);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void bad_ports(const char *closed)
{
    const char *names[] = {closed, "", "not a port", "hearth-port-", "hearth-port-%s%n", NULL};
    MPI_Comm inter;
    for (int i = 0; i < LENGTH_OF(names); i++) {
        CHECK_ERROR(MPI_Comm_connect(names[i], MPI_INFO_NULL, 0, local, &inter), MPI_ERR_PORT);
        CHECK_ERROR(MPI_Comm_accept(names[i], MPI_INFO_NULL, 0, local, &inter), MPI_ERR_PORT);
        CHECK(inter == MPI_COMM_NULL);
    }
    CHECK_ERROR(MPI_Close_port(closed), MPI_ERR_PORT);
    CHECK_ERROR(MPI_Comm_accept(closed, MPI_INFO_NULL, world_size, local, &inter), MPI_ERR_ROOT);
}

/* The port's name serves as the service's too, since no other run has it. */
static void names(const char *port)
{
    char found[MPI_MAX_PORT_NAME];
    CHECK_ERROR(MPI_Lookup_name(port, MPI_INFO_NULL, found), MPI_ERR_NAME);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        CHECK_ERROR(MPI_Publish_name(port, MPI_INFO_NULL, "any text"), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Lookup_name(port, MPI_INFO_NULL, found), MPI_SUCCESS);
    CHECK(!strcmp(found, "any text"));
    CHECK_ERROR(MPI_Publish_name(port, MPI_INFO_NULL, "other"), MPI_ERR_SERVICE);
    CHECK_ERROR(MPI_Unpublish_name(port, MPI_INFO_NULL, "other"), MPI_ERR_SERVICE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0)
        CHECK_ERROR(MPI_Unpublish_name(port, MPI_INFO_NULL, "any text"), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Lookup_name(port, MPI_INFO_NULL, found), MPI_ERR_NAME);
}

static int socket_between_ranks_0_and_1(void)
{
    struct sockaddr_un address = {AF_UNIX, "meeting"};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (side == 0)
        CHECK(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, 1) == 0);
    MPI_Sendrecv(NULL, 0, MPI_INT, !side, 0, NULL, 0, MPI_INT, !side, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (side == 1) {
        CHECK(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
        return fd;
    }
    int accepted = accept(fd, NULL, NULL);
    close(fd);
    unlink(address.sun_path);
    return accepted;
}

static void join(void)
{
    int fd = socket_between_ranks_0_and_1(), other = -1;
    MPI_Comm inter;
    CHECK_ERROR(MPI_Comm_join(fd, &inter), MPI_SUCCESS);
    check_peers_and_free(&inter, !side, world_size);
    CHECK(write(fd, &side, sizeof side) == sizeof side &&
          read(fd, &other, sizeof other) == sizeof other);
    CHECK_EQUAL(other, !side);
    if (side == 0)
        CHECK_ERROR(MPI_Comm_join(fd, &inter), MPI_ERR_OTHER);
    close(fd);
    CHECK_ERROR(MPI_Comm_join(-1, &inter), MPI_ERR_ARG);
}

/* Disconnecting completes even the transfers whose requests were freed. */
static void disconnect_waits(void)
{
    enum { BYTES = 1 << 20 };
    char *data = test_allocate(BYTES);
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (world_rank == 0) {
        pattern_fill(data, BYTES, 1);
        MPI_Isend(data, BYTES, MPI_BYTE, 1, 0, comm, &request);
    } else {
        MPI_Irecv(data, BYTES, MPI_BYTE, world_rank == 1 ? 0 : MPI_PROC_NULL, 0, comm, &request);
    }
    MPI_Request_free(&request);
    MPI_Comm_disconnect(&comm);
    CHECK(comm == MPI_COMM_NULL && (world_rank > 1 || pattern_holds(data, BYTES, 1)));
    free(data);
}

int main(void)
{
    test_start();
    test_return_errors();
    side = world_rank % 2;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &local);
    char port[MPI_MAX_PORT_NAME] = "";
    open_port_for_all(port);
    accept_away_from_the_opener(port);
    accept_after_a_caller_gave_up(port);
    if (world_rank == 0)
        CHECK_ERROR(MPI_Close_port(port), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    bad_ports(port);
    names(port);
    if (world_rank < 2)
        join();
    disconnect_waits();
    MPI_Comm_free(&local);
    return test_finish();
}
