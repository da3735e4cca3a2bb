/* A target that waits inside MPI serves all origins at once, so none needs a system call; a target
 * that computes holds none of them up. */
/* ranks: 2 5 */
/* settings: LAST_LACKS_CMA=1 */
#include "deny.h"
#include "windows.h"

#include <stddef.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { ROUNDS = 20, WORDS = 32, MOST_RANKS = 5 };

struct memory {
    int64_t counter, finished;
    int64_t blocks[MOST_RANKS][WORDS];
};

static int system_calls;

/* It takes the place of the C library's. */
ssize_t process_vm_writev(pid_t pid, const struct iovec *local, unsigned long local_count,
                          const struct iovec *remote, unsigned long remote_count,
                          unsigned long flags)
{
    ssize_t written =
        syscall(SYS_process_vm_writev, pid, local, local_count, remote, remote_count, flags);
    system_calls += written > 0;
    return written;
}

static void add_one(const struct window *w, MPI_Aint where, int64_t *old)
{
    MPI_Fetch_and_op(&(int64_t){1}, old, MPI_INT64_T, 0, where, MPI_SUM, w->win);
    MPI_Win_flush(0, w->win);
}

static void put_and_get(const struct window *w, int round)
{
    int64_t out[WORDS], in[WORDS];
    MPI_Aint where = (MPI_Aint)(offsetof(struct memory, blocks) + world_rank * sizeof out);
    for (int i = 0; i < WORDS; i++)
        out[i] = (round * WORDS + i) * MOST_RANKS + world_rank;
    MPI_Put(out, WORDS, MPI_INT64_T, 0, where, WORDS, MPI_INT64_T, w->win);
    MPI_Win_flush(0, w->win);
    MPI_Get(in, WORDS, MPI_INT64_T, 0, where, WORDS, MPI_INT64_T, w->win);
    MPI_Win_flush(0, w->win);
    CHECK(memcmp(in, out, sizeof out) == 0);
}

/* Returns the system calls that they took. The first round also tries whether those work. */
static int run_rounds(const struct window *w, int rounds)
{
    int64_t old, last = -1;
    for (int round = 0; round <= rounds; round++) {
        if (round == 1)
            system_calls = 0;
        put_and_get(w, round);
        add_one(w, offsetof(struct memory, counter), &old);
        CHECK(old > last);
        last = old;
    }
    return system_calls;
}

static void test_waiting_target(const struct window *w)
{
    MPI_Request request;
    if (world_rank > 0)
        CHECK_EQUAL(run_rounds(w, ROUNDS), 0);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

static void test_computing_target(const struct window *w)
{
    const volatile struct memory *own = (void *)w->base;
    int64_t old;
    if (world_rank > 0) {
        usleep(world_rank * 10000); /* so that the first refuses the requests of the others */
        run_rounds(w, ROUNDS);
        add_one(w, offsetof(struct memory, finished), &old);
    }
    while (world_rank == 0 && own->finished < world_size - 1)
        usleep(1000);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(w->win);
    CHECK(world_rank > 0 || own->counter == 2 * (ROUNDS + 1) * (world_size - 1));
}

/* The target runs each delivery inside MPI_Win_wait, and so takes the complete from its mailbox. */
static void test_exposed_target(const struct window *w)
{
    const struct memory *own = (void *)w->base;
    MPI_Group partners =
        world_rank ? group_of(1, (int[]){0}) : group_of(world_size - 1, (int[]){1, 2, 3, 4});
    int64_t out[WORDS] = {0};
    system_calls = 0;
    for (int round = 1; round <= ROUNDS; round++) {
        if (world_rank == 0) {
            MPI_Win_post(partners, 0, w->win);
            MPI_Win_wait(w->win);
            for (int rank = 1; rank < world_size; rank++)
                CHECK_EQUAL(own->blocks[rank][WORDS - 1], round * MOST_RANKS + rank);
            continue;
        }
        MPI_Aint where = (MPI_Aint)offsetof(struct memory, blocks[world_rank]);
        out[WORDS - 1] = round * MOST_RANKS + world_rank;
        MPI_Win_start(partners, 0, w->win);
        for (int copies = 1 + round % 4; copies > 0; copies--) /* beyond a slot's room, too */
            MPI_Accumulate(out, WORDS, MPI_INT64_T, 0, where, WORDS, MPI_INT64_T, MPI_REPLACE,
                           w->win);
        MPI_Win_complete(w->win);
    }
    CHECK_EQUAL(system_calls, 0);
    MPI_Group_free(&partners);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    setenv("HEARTH_CROWDED", "no", true);
    setenv("HEARTH_SPIN_MICROSECONDS", "0", true);
    setenv("HEARTH_WINDOW_PATIENCE_MICROSECONDS", "1000000", true);
    test_start();
    if (getenv("LAST_LACKS_CMA") && world_rank == world_size - 1)
        deny(SYS_process_vm_writev);
    struct window w = window_open(CREATED, sizeof(struct memory));
    MPI_Win_lock_all(0, w.win);
    test_waiting_target(&w);
    MPI_Win_unlock_all(w.win);
    MPI_Barrier(MPI_COMM_WORLD);
    test_exposed_target(&w);
    MPI_Win_lock_all(0, w.win);
    test_computing_target(&w);
    MPI_Win_unlock_all(w.win);
    window_close(&w);
    return test_finish();
}
