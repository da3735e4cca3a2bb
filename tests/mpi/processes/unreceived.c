/* Connected jobs finalise although they have left each other large sends that nobody receives, and
 * a freed send still arrives if a receive was posted for it. */
/* ranks: 0 2 */
/* settings: HEARTH_PROGRESS_THREAD=1 */
#include "check.h"

#include <unistd.h>

enum { BYTES = 1 << 20, UNWANTED = 0, WANTED = 1 };

static char sent[BYTES], received[BYTES], buffer[BYTES + MPI_BSEND_OVERHEAD];

static void send_and_forget(MPI_Comm other, int tag)
{
    MPI_Request request;
    MPI_Isend(sent, BYTES, MPI_BYTE, 0, tag, other, &request);
    MPI_Request_free(&request);
}

static void send_buffered(MPI_Comm other)
{
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Bsend(sent, BYTES, MPI_BYTE, 0, UNWANTED, other);
}

static void leave_mail(MPI_Comm other)
{
    MPI_Request request;
    MPI_Irecv(received, BYTES, MPI_BYTE, 0, WANTED, other, &request);
    MPI_Request_free(&request);
    send_and_forget(other, WANTED);
    send_and_forget(other, UNWANTED);
}

/* The child of each of these stories leaves nothing, and finalises at once. */
static void spawn_silent_children(char *program)
{
    MPI_Comm child;
    char *arguments[] = {"silent", NULL};
    MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child,
                   MPI_ERRCODES_IGNORE);
    send_and_forget(child, UNWANTED);
    MPI_Comm_disconnect(&child);

    void *detached;
    int bytes;
    MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child,
                   MPI_ERRCODES_IGNORE);
    send_buffered(child);
    MPI_Buffer_detach(&detached, &bytes);

    MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child,
                   MPI_ERRCODES_IGNORE);
    usleep(300000); /* until the job's end has been noticed */
    send_and_forget(child, UNWANTED);
    MPI_Comm_disconnect(&child);
}

int main(int argc, char **argv)
{
    MPI_Comm other;
    test_start();
    if (argc > 1)
        return test_finish();
    pattern_fill(sent, BYTES, 1);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        spawn_silent_children(argv[0]);
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);
    }
    if (world_rank == 0) {
        leave_mail(other);
        send_buffered(other);
    }
    MPI_Barrier(other);
    test_finish();
    CHECK(world_rank != 0 || pattern_holds(received, BYTES, 1));
    return 0;
}
