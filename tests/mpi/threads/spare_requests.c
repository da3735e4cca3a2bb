/* Requests that one thread makes and another completes are used again, and do not pile up. */
/* ranks: 1 */
#include "check.h"

#include <pthread.h>

enum { ROUNDS = 200, WINDOW = 50, PLENTY = 10 * WINDOW };

static MPI_Request requests[WINDOW];

static void *start_receives(void *unused)
{
    for (int i = 0; i < WINDOW; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &requests[i]);
    return unused;
}

int main(void)
{
    test_start_threads(MPI_THREAD_MULTIPLE);
    int first = 0;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        CHECK_EQUAL(pthread_create(&thread, NULL, start_receives, NULL), 0);
        CHECK_EQUAL(pthread_join(thread, NULL), 0);
        first = round == 0 ? MPI_Request_toint(requests[0]) : first;
        for (int i = 0; i < WINDOW; i++) {
            /* A request keeps its integer for good, so these count the requests ever made. */
            CHECK(MPI_Request_toint(requests[i]) < first + PLENTY);
            MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF);
        }
        MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    }
    return test_finish();
}
