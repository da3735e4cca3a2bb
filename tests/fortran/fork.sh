# A child that is forked while another thread is inside the bindings can use them.
. "$SOURCE/tests/fortran/fortran.bash"

compile forks -pthread -lmpifort <<'END'
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

void mpi_comm_set_attr_(MPI_Fint *comm, MPI_Fint *keyval, MPI_Aint *value, MPI_Fint *error);
void mpi_comm_get_attr_(MPI_Fint *comm, MPI_Fint *keyval, MPI_Aint *value, MPI_Fint *found, MPI_Fint *error);

static MPI_Fint world, keyval;
static atomic_bool stops;

static MPI_Aint get(void)
{
    MPI_Aint value = 0;
    mpi_comm_get_attr_(&world, &keyval, &value, &(MPI_Fint){0}, &(MPI_Fint){0});
    return value;
}

static void *churn(void *unused)
{
    while (!stops)
        get();
    return unused;
}

int main(void)
{
    pthread_t thread;
    test_start_threads(MPI_THREAD_MULTIPLE);
    world = MPI_Comm_c2f(MPI_COMM_WORLD);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keyval, NULL);
    mpi_comm_set_attr_(&world, &keyval, &(MPI_Aint){42}, &(MPI_Fint){0});
    pthread_create(&thread, NULL, churn, NULL);
    for (int i = 0; i < 200; i++) {
        int status, child = fork();
        if (child == 0) {
            alarm(10);
            _exit(get() != 42);
        }
        CHECK_EQUAL(waitpid(child, &status, 0), child);
        CHECK_EQUAL(status, 0);
    }
    stops = true;
    pthread_join(thread, NULL);
    return test_finish();
}
END
expect 0 ./forks
