/* A spawned job stays out of its parent's way: it holds none of its descriptors, is not found by
 * its wait(), and may die once disconnected, however slow the parent is to return. */
/* ranks: 0 2 */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void be_child(MPI_Comm parent)
{
    MPI_Barrier(parent);
    usleep(100000); /* until the parent is held up */
    MPI_Comm_disconnect(&parent);
    _exit(1);
}

/* For long enough that the children's launcher could end, and the parent's watcher notice. */
static void dawdle(int number)
{
    (void)number;
    sleep(1);
}

static void be_parent(char *program)
{
    int ends[2];
    char byte;
    MPI_Comm children;
    CHECK(pipe2(ends, O_NONBLOCK) == 0);
    MPI_Comm_spawn(program, MPI_ARGV_NULL, world_size, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                   MPI_ERRCODES_IGNORE);
    close(ends[1]);
    CHECK_EQUAL(read(ends[0], &byte, 1), 0);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);

    MPI_Barrier(children);
    CHECK(signal(SIGALRM, dawdle) != SIG_ERR);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 30000}, NULL);
    MPI_Comm_disconnect(&children);
}

int main(int argc, char **argv)
{
    (void)argc;
    test_start();
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        be_child(parent);
    else
        be_parent(argv[0]);
    return test_finish();
}
