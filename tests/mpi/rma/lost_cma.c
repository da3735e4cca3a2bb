/* Windows and large messages go on when the kernel stops allowing CMA, and each
 * accumulate is applied exactly once. The target stays out of MPI meanwhile. */
/* ranks: 3 */
/* settings: CHANGE=dumpable */
/* settings: CHANGE=main_thread */
/* settings: CHANGE=writing */
#include "deny.h"
#include "observe.h"

#include <linux/capability.h>
#include <pthread.h>

enum { WORDS = 1 << 17, NOBODY = 65534, ORIGINS = 2 };

static const int counts[] = {1, 300, WORDS};
static int sums[WORDS], operand[WORDS], result[WORDS], rounds;
static MPI_Win win;

static void use_window(void)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    for (int i = 0; i < WORDS; i++)
        operand[i] = 1;
    for (int i = 0; i < LENGTH_OF(counts); i++)
        MPI_Accumulate(operand, counts[i], MPI_INT, 0, 0, counts[i], MPI_INT, MPI_SUM, win);
    MPI_Win_flush(0, win);
    MPI_Get(result, WORDS, MPI_INT, 0, 0, WORDS, MPI_INT, win);
    MPI_Win_flush(0, win);
    for (int i = 0; i < WORDS; i++)
        result[i]++;
    MPI_Put(result, WORDS, MPI_INT, 0, 0, WORDS, MPI_INT, win);
    MPI_Win_unlock(0, win);
}

/* Returns the bytes that this rank has moved by CMA. */
static int64_t pass_large_message(void)
{
    int64_t before = counter("syscall_bytes");
    int next = (world_rank + 1) % world_size, previous = (world_rank + ORIGINS) % world_size;
    pattern_fill(operand, sizeof operand, world_rank + rounds);
    MPI_Sendrecv(operand, WORDS, MPI_INT, next, 0, result, WORDS, MPI_INT, previous, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(result, sizeof result, previous + rounds));
    return counter("syscall_bytes") - before;
}

static void run_window_round(void)
{
    char done[ORIGINS + 1][16];
    for (int rank = 1; rank <= ORIGINS; rank++)
        snprintf(done[rank], sizeof done[rank], "%d-%d", rounds, rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank > 0) {
        use_window();
        raise_flag(done[world_rank]);
    }
    for (int rank = 1; rank <= ORIGINS; rank++)
        await_flag(done[rank]);
    MPI_Barrier(MPI_COMM_WORLD);
    rounds++;
    for (int i = 0; world_rank == 0 && i < WORDS; i++)
        CHECK_EQUAL(sums[i], rounds * ORIGINS * (2 + (i < counts[0]) + (i < counts[1])));
}

static int go_on_without_cma(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    run_window_round();
    pass_large_message();
    CHECK_EQUAL(pass_large_message() > 0 && !setting_is("CHANGE", "writing"), false);
    run_window_round();
    MPI_Win_free(&win);
    return test_finish();
}

static void *outlive(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    for (char byte; process_vm_readv(getpid(), &(struct iovec){&byte, 1}, 1,
                                     &(struct iovec){sums, 1}, 1, 0) == 1;)
        usleep(1000);
    exit(go_on_without_cma());
}

/* Root could still reach a process that is not dumpable. */
static void stop_being_dumpable(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[2] = {0};
    CHECK(syscall(SYS_capset, &header, none) == 0);
    CHECK(prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) == 0);
}

int main(void)
{
    setenv("HEARTH_LARGE_PATH", "syscall", true);
    test_start_threads(MPI_THREAD_SERIALIZED);
    if (!kernel_allows_cma())
        return test_skip("there is no process_vm_readv to lose");
    if (IS_SANITIZED && !setting_is("CHANGE", "writing"))
        return test_skip("a sanitizer needs to trace its process");
    if (!getenv("CHANGE") && geteuid() != 0)
        return test_skip("only root can change its user");
    MPI_Win_create(sums, sizeof sums, sizeof *sums, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    int64_t moved = pass_large_message();
    MPI_Allreduce(MPI_IN_PLACE, &moved, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(moved, world_size * sizeof operand);
    run_window_round();

    if (setting_is("CHANGE", "main_thread")) {
        pthread_t thread;
        pthread_create(&thread, NULL, outlive, (void *)pthread_self());
        pthread_exit(NULL);
    } else if (setting_is("CHANGE", "dumpable")) {
        stop_being_dumpable();
    } else if (setting_is("CHANGE", "writing")) {
        deny(SYS_process_vm_writev); /* so an accumulate fails between its two halves */
    } else {
        CHECK(chmod(".", 0777) == 0 && setuid(NOBODY) == 0);
    }
    return go_on_without_cma();
}
