/* A child that is forked while other threads are inside the library can make local calls. */
/* ranks: 1 */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool stops;

static void make_local_calls(void)
{
    int keyval;
    MPI_Datatype type;
    MPI_Group group;
    MPI_Info info = info_with("key", "value");
    MPI_Info_free(&info);
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &keyval, NULL);
    MPI_Type_set_attr(type, keyval, NULL);
    MPI_Type_free_keyval(&keyval);
    MPI_Type_free(&type);
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Group_free(&group);
}

static void *churn(void *unused)
{
    while (!stops) {
        MPI_Comm comm;
        MPI_Session session;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_free(&comm);
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Session_finalize(&session);
        make_local_calls();
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    MPI_Comm comm;
    test_start_threads(MPI_THREAD_MULTIPLE);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    pthread_create(&thread, NULL, churn, NULL);
    for (int i = 0; i < 200; i++) {
        int status, child = fork();
        if (child == 0) {
            alarm(20);
            make_local_calls();
            MPI_Comm_free(&comm);
            _exit(MPI_Finalize());
        }
        CHECK_EQUAL(waitpid(child, &status, 0), child);
        CHECK_EQUAL(status, 0);
    }
    stops = true;
    pthread_join(thread, NULL);
    MPI_Comm_free(&comm);
    return test_finish();
}
