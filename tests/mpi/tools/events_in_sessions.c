/* ranks: 2 */
/* Two threads of rank 1 use a session each, below MPI_THREAD_MULTIPLE. A callback that is not
 * thread-safe hears of the events of both, one at a time. Rank 0 has full thread support, so the
 * communicators that it leads lie in different lanes. */
#include "tool_check.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { THREADS = 2, TAG = 77, LARGE = 1 << 20, LINGER_MICROSECONDS = 100000 };

static atomic_int inside, heard;
static pthread_barrier_t all_have_probed;

static void on_event(MPI_T_event_instance event, MPI_T_event_registration registration,
                     MPI_T_cb_safety safety, void *data)
{
    (void)event, (void)registration, (void)data;
    CHECK_EQUAL(safety, MPI_T_CB_REQUIRE_MPI_RESTRICTED);
    CHECK_EQUAL(atomic_fetch_add(&inside, 1), 0);
    usleep(LINGER_MICROSECONDS);
    atomic_fetch_sub(&inside, 1);
    atomic_fetch_add(&heard, 1);
}

static void listen_to_matches(void)
{
    int index;
    MPI_T_event_registration registration;
    OK(MPI_T_event_get_index("rendezvous_matched", &index));
    OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_MPI_RESTRICTED, MPI_INFO_NULL,
                                     NULL, on_event));
}

static MPI_Comm open_session(const char *level, MPI_Session *session)
{
    MPI_Info info;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", level);
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, session);
    MPI_Info_free(&info);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "events", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void *pass_message(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument;
    char *buffer = test_allocate(LARGE);
    if (world_rank == 0) {
        MPI_Send(buffer, LARGE, MPI_BYTE, 1, TAG, comm);
    } else {
        MPI_Probe(0, TAG, comm, MPI_STATUS_IGNORE);
        pthread_barrier_wait(&all_have_probed);
        MPI_Recv(buffer, LARGE, MPI_BYTE, 0, TAG, comm, MPI_STATUS_IGNORE);
    }
    free(buffer);
    return NULL;
}

int main(void)
{
    MPI_Session sessions[THREADS];
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    tool_start();
    test_start();
    for (int i = 0; i < THREADS; i++)
        comms[i] = open_session(world_rank == 0 ? "MPI_THREAD_MULTIPLE" : "MPI_THREAD_SERIALIZED",
                                &sessions[i]);
    if (world_rank == 1)
        listen_to_matches();
    pthread_barrier_init(&all_have_probed, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, pass_message, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK_EQUAL(atomic_load(&heard), world_rank == 1 ? THREADS : 0);
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_free(&comms[i]);
        MPI_Session_finalize(&sessions[i]);
    }
    OK(MPI_T_finalize());
    return test_finish();
}
