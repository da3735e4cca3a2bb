/* A burst's memory and page tables go back while the program sleeps, and its rings work afterwards.
 * Where no thread can start, messages still arrive. */
/* ranks: 2 */
/* settings: HEARTH_PROGRESS_THREAD=on */
#include "deny.h"
#include "observe.h"

#include <sys/wait.h>

enum { SHARE = 16 << 20 }; /* that each of two ranks may keep */

static char data[16384];

/* Returns the memory at the peak, when nothing has been received. */
static int64_t burst(MPI_Comm comm, int bytes, int messages)
{
    for (int i = 0; i < messages; i++) {
        memcpy(data, &i, sizeof i);
        MPI_Send(data, bytes, MPI_BYTE, !world_rank, 0, comm);
    }
    MPI_Sendrecv(NULL, 0, MPI_BYTE, !world_rank, 1, NULL, 0, MPI_BYTE, !world_rank, 1, comm,
                 MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    int64_t peak = held_bytes();
    MPI_Barrier(comm);
    for (int i = 0; i < messages; i++) {
        MPI_Recv(data, bytes, MPI_BYTE, !world_rank, 0, comm, MPI_STATUS_IGNORE);
        CHECK(memcmp(data, &i, sizeof i) == 0);
    }
    return peak;
}

static int64_t page_table_bytes(void)
{
    return number_in("/proc/self/status", "VmPTE:") * KIB;
}

static void test_burst_goes_back(MPI_Comm comm, int bytes, int messages)
{
    CHECK(burst(comm, bytes, messages) > 2 * (int64_t)SHARE);
    CHECK_SOON(job_bytes() < SHARE / 2 && (held_bytes() < SHARE || IS_SANITIZED));
    CHECK_SOON(!has_trim_thread());
    MPI_Barrier(comm); /* or a late rank would count the other's next burst */
}

/* Its receiver stays away, so all of it lies in the sender's cells. */
static void unread_burst(MPI_Comm comm)
{
    enum { MESSAGES = 2500 };
    for (int i = 0; world_rank == 0 && i < MESSAGES; i++)
        MPI_Send(data, sizeof data, MPI_BYTE, 1, 0, comm);
    int64_t tables = page_table_bytes();
    if (world_rank == 0)
        raise_flag("sent");
    await_flag("sent");
    for (int i = 0; world_rank == 1 && i < MESSAGES; i++)
        MPI_Recv(data, sizeof data, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    CHECK_SOON(job_bytes() < SHARE / 2 && !has_trim_thread());
    if (world_rank == 0 && getpagesize() == 4096 && !IS_SANITIZED)
        CHECK(page_table_bytes() < tables - 48 * KIB);
}

/* Meanwhile children clean up, whatever the thread holds at the moment of their fork. */
static void many_requests(MPI_Comm comm)
{
    enum { REQUESTS = 200000 };
    static MPI_Request requests[REQUESTS];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < REQUESTS; i++)
            MPI_Irecv(NULL, 0, MPI_BYTE, world_rank, 0, comm, &requests[i]);
        for (int i = 0; i < REQUESTS; i++)
            MPI_Send(NULL, 0, MPI_BYTE, world_rank, 0, comm);
        MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
        int64_t peak = number_in("/proc/self/status", "RssAnon:") * KIB;
        MPI_Irecv(NULL, 0, MPI_BYTE, world_rank, 0, comm, requests);
        for (int status; has_trim_thread();) {
            if (fork() == 0)
                _exit(MPI_Cancel(requests));
            CHECK(wait(&status) > 0 && status == 0);
        }
        CHECK(number_in("/proc/self/status", "RssAnon:") * KIB < peak - 2 * SHARE || IS_SANITIZED);
        MPI_Cancel(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
}

/* The last session's end stops the thread, and the next session may have it again. */
static void in_session(void (*test)(MPI_Comm))
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &world_rank);
    test(comm);
    MPI_Comm_disconnect(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
    CHECK_SOON(!has_trim_thread());
}

static void small_messages(MPI_Comm comm)
{
    test_burst_goes_back(comm, 8, 200000);
    burst(comm, sizeof data, 2500);
}

static void large_messages(MPI_Comm comm)
{
    test_burst_goes_back(comm, sizeof data, 2500);
    test_burst_goes_back(comm, sizeof data, 2500);
}

/* Received tag by tag, the first that become spares lie in every slab. */
static void out_of_order(MPI_Comm comm)
{
    enum { MESSAGES = 200000, TAGS = 100 };
    for (int i = 0; i < MESSAGES; i++)
        MPI_Send(NULL, 0, MPI_BYTE, !world_rank, i % TAGS, comm);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, !world_rank, TAGS, NULL, 0, MPI_BYTE, !world_rank, TAGS, comm,
                 MPI_STATUS_IGNORE);
    CHECK(held_bytes() > 2 * (int64_t)SHARE);
    for (int i = 0; i < MESSAGES; i++)
        MPI_Recv(NULL, 0, MPI_BYTE, !world_rank, i / (MESSAGES / TAGS), comm, MPI_STATUS_IGNORE);
    CHECK_SOON(held_bytes() < SHARE || IS_SANITIZED);
}

/* Each has a cursor in the job's memory. The second round finds those of the first freed. */
static void many_rendezvous(MPI_Comm comm)
{
    enum { MESSAGES = 200000 };
    static MPI_Request requests[MESSAGES];
    static int words[MESSAGES];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < MESSAGES; i++) {
            words[i] = i + round;
            MPI_Issend(&words[i], 1, MPI_INT, !world_rank, 0, comm, &requests[i]);
        }
        MPI_Barrier(comm);
        CHECK(job_bytes() > 2 * (int64_t)SHARE);
        for (int i = 0, word; i < MESSAGES; i++) {
            MPI_Recv(&word, 1, MPI_INT, !world_rank, 0, comm, MPI_STATUS_IGNORE);
            CHECK_EQUAL(word, i + round);
        }
        MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
        MPI_Barrier(comm);
        CHECK_SOON(job_bytes() < SHARE / 2);
        MPI_Barrier(comm);
    }
}

static void without_threads(MPI_Comm comm)
{
    deny(SYS_clone);
#ifdef SYS_clone3
    deny(SYS_clone3);
#endif
    burst(comm, sizeof data, 2500);
    burst(comm, sizeof data, 2500);
    CHECK(!has_trim_thread());
}

int main(void)
{
    in_session(small_messages);
    in_session(large_messages);
    if (getenv("HEARTH_PROGRESS_THREAD"))
        return 0;
    in_session(unread_burst);
    in_session(out_of_order);
    in_session(many_rendezvous);
    in_session(many_requests);
    if (!IS_SANITIZED)
        in_session(without_threads);
    return 0;
}
