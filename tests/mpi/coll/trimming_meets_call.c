/* A collective that finds its region being cleared sleeps: one that spun would keep the clearing
 * thread off an oversubscribed core. This madvise holds that thread until the caller is asleep. */
/* ranks: 17 */
#include "own_regions.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { BLOCK = 1500, MOST_RANKS = 64, COMMS = 12, SENT = 0x5a17c3e9, MOST_WAITS = 3000 };
enum { IDLE, CLEARING, CALLING, SLEPT };

static int out[MOST_RANKS * BLOCK], in[MOST_RANKS * BLOCK];
static atomic_int stage;

static int main_thread_sleeps(void)
{
    char state = 0;
    FILE *file = fopen("/proc/self/stat", "r");
    CHECK(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1);
    fclose(file);
    return state == 'S';
}

int madvise(void *start, size_t bytes, int advice)
{
    int sent = SENT, idle = IDLE;
    if (advice == MADV_REMOVE && memmem(start, bytes, &sent, sizeof sent) &&
        syscall(SYS_gettid) != getpid() &&
        atomic_compare_exchange_strong(&stage, &idle, CLEARING)) {
        for (int waits = 0; stage != CALLING || !main_thread_sleeps(); waits++) {
            CHECK(waits < MOST_WAITS);
            usleep(10000);
        }
        stage = SLEPT;
    }
    return (int)syscall(SYS_madvise, start, bytes, advice);
}

static void exchange(MPI_Comm comm, int value)
{
    for (int i = 0; i < world_size * BLOCK; i++)
        out[i] = world_rank == 0 ? value : world_rank;
    exchange_in_own_regions(out, in, BLOCK, comm);
    for (int i = 0; i < world_size * BLOCK; i++)
        CHECK_EQUAL(in[i], i < BLOCK ? value : i / BLOCK);
}

int main(void)
{
    test_start();
    /* Enough regions to start the thread. */
    MPI_Comm comms[COMMS];
    for (int i = 0; i < COMMS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        MPI_Barrier(comms[i]);
    }
    for (int i = 0; i < COMMS; i++)
        for (int call = 0; call < 3; call++)
            exchange(comms[i], i == 0 ? SENT : i);
    for (int waits = 0; world_rank == 0 && stage != CLEARING; waits++) {
        CHECK(waits < MOST_WAITS);
        usleep(10000);
    }
    stage = CALLING;
    exchange(comms[0], 1);
    CHECK(world_rank != 0 || stage == SLEPT);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
    return test_finish();
}
