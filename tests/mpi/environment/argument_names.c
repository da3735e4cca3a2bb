/* ranks: 1 */
/* standard ABI only */
/* An error about a buffer or its datatype calls the argument what the standard calls it. */
#include "check.h"

#define SAYS(call, words) check_text(__LINE__, call, words)

static int data[4], other[4];
static MPI_Datatype raw; /* not committed */

static void check_text(int line, int code, const char *words)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    const char *found = strstr(text, words);
    if (!found || (found > text && found[-1] != ' '))
        test_fail(__FILE__, line, text);
}

static void test_one_sided(void)
{
    MPI_Win win;
    MPI_Request request;
    int *base;
    MPI_Win_allocate(sizeof data, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    SAYS(MPI_Put(NULL, 1, MPI_INT, 0, 0, 1, MPI_INT, win), "origin_addr is a null");
    SAYS(MPI_Rget(NULL, 1, MPI_INT, 0, 0, 1, MPI_INT, win, &request), "origin_addr is a null");
    SAYS(MPI_Get(data, 1, raw, 0, 0, 1, MPI_INT, win), "origin_datatype is not");
    SAYS(MPI_Put(data, 1, MPI_INT, 0, 0, 1, raw, win), "target_datatype is not");
    SAYS(MPI_Accumulate(NULL, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win), "origin_addr is");
    SAYS(MPI_Get_accumulate(data, 1, MPI_INT, NULL, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win),
         "result_addr is");
    SAYS(MPI_Fetch_and_op(NULL, data, MPI_INT, 0, 0, MPI_SUM, win), "origin_addr is");
    SAYS(MPI_Compare_and_swap(NULL, data, other, MPI_INT, 0, 0, win), "origin_addr is");
    SAYS(MPI_Compare_and_swap(data, NULL, other, MPI_INT, 0, 0, win), "compare_addr is");
    SAYS(MPI_Compare_and_swap(data, other, NULL, MPI_INT, 0, 0, win), "result_addr is");
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void test_collectives(void)
{
    MPI_Comm world = MPI_COMM_WORLD;
    int one[] = {1}, zero[] = {0}, negative[] = {-1};
    MPI_Datatype ints[] = {MPI_INT};
    SAYS(MPI_Bcast(NULL, 1, MPI_INT, 0, world), "buffer is a null");
    SAYS(MPI_Gather(data, 1, raw, other, 1, MPI_INT, 0, world), "sendtype is not");
    SAYS(MPI_Gather(data, 1, MPI_INT, other, -1, MPI_INT, 0, world), "recvcount is -1");
    SAYS(MPI_Gatherv(data, 1, MPI_INT, other, negative, zero, MPI_INT, 0, world),
         "recvcounts[0] is -1");
    SAYS(MPI_Gatherv(data, 1, MPI_INT, other, one, zero, raw, 0, world), "recvtype is not");
    SAYS(MPI_Alltoallw(data, one, zero, &raw, other, one, zero, ints, world),
         "sendtypes[0] is not");
    SAYS(MPI_Allreduce(NULL, other, 1, MPI_INT, MPI_SUM, world), "sendbuf is a null");
    SAYS(MPI_Allreduce(data, other, 1, raw, MPI_SUM, world), "datatype is not");
    SAYS(MPI_Reduce_local(NULL, other, 1, MPI_INT, MPI_SUM), "inbuf is a null");
    SAYS(MPI_Reduce_local(data, NULL, 1, MPI_INT, MPI_SUM), "inoutbuf is a null");
}

int main(void)
{
    int position = 0;
    test_start();
    test_return_errors();
    MPI_Type_contiguous(1, MPI_INT, &raw);
    test_one_sided();
    test_collectives();
    SAYS(MPI_Send(NULL, 1, MPI_INT, 0, 0, MPI_COMM_WORLD), "buf is a null");
    SAYS(MPI_Sendrecv(NULL, 1, MPI_INT, 0, 0, other, 1, MPI_INT, 0, 0, MPI_COMM_WORLD,
                      MPI_STATUS_IGNORE),
         "sendbuf is a null");
    SAYS(MPI_Sendrecv(data, 1, MPI_INT, 0, 0, other, 1, raw, 0, 0, MPI_COMM_WORLD,
                      MPI_STATUS_IGNORE),
         "recvtype is not");
    SAYS(MPI_Pack(data, 1, raw, other, 4, &position, MPI_COMM_WORLD), "datatype is not");
    SAYS(MPI_Pack(data, 1, MPI_INT, NULL, 4, &position, MPI_COMM_WORLD), "outbuf is a null");
    SAYS(MPI_Unpack(data, -1, &position, other, 1, MPI_INT, MPI_COMM_WORLD), "insize is -1");
    MPI_Type_free(&raw);
    return test_finish();
}
