# Each mistake with buffers, threads, windows and files works unchecked, and gets one finding of its rule.
. "$SOURCE/tests/script.bash"
. "$SOURCE/tests/diagnosis/cases.bash"

compile mistakes -O0 -pthread -I"$SOURCE/tests/mpi" <"$SOURCE/tests/diagnosis/mistakes.c"
expect 0 mpiexec -n 2 ./mistakes
expect 1 mpiexec --check=continue -n 2 ./mistakes

# Each finding as its rule, and the outermost function below main of its first call.
awk '/check failed/ { name = ""; calls = 0 }
    /^  rank / { calls++ }
    calls == 1 && /^ +(at|by) mistakes.c/ && !/\(main\)/ { name = $NF }
    /^  Rule / { print $2, name }' err | tr -d '().' | sort >found
sort >wanted <<'LIST'
buffer-overlap overlap_receives
buffer-overlap overlap_columns
buffer-overlap overlap_type
buffer-overlap overlap_send
buffer-overlap overlap_blocks
buffer-overlap overlap_collectives
buffer-changed change_column
buffer-changed change_in_second_round
buffer-changed unmap_sent
buffer-changed return_early
message-type partition_types
partitioned-size partition_sizes
buffer-changed partition_changed
ready-send send_early
thread-level call_in_thread
window-conflict conflict_of_origins
window-conflict conflict_of_elements
window-conflict conflict_in_exposure
window-conflict conflict_after_local_flush
window-type get_other_types
buffer-changed change_result
window-assert assert_none_precede
window-assert assert_no_put
collective-argument assert_alone
window-memory expose_nothing
collective-argument differ_in_views
file-type write_other_types
buffer-changed change_written
file-pending sync_early
window-left leave_window
file-left leave_file
request-left free_receive
LIST
diff wanted found >&2 || fail "the findings differ"
contains err 'rank 0: MPI_Put writes bytes 48 to 51'
contains err 'rank 1: MPI_Put writes bytes 36 to 51'
contains err 'finds the buffer in a function that has returned'
contains err 'finds the buffer not allocated'
contains err 'MPI_Get has 2 MPI_FLOAT \(8 bytes\) at the origin and 1 MPI_DOUBLE'

compile fatal -pthread <<'PROGRAM'
#include <pthread.h>
#define IS(name) (strcmp(argv[1], name) == 0)
static void *finalize(void *unused) { MPI_Finalize(); return unused; }
static void *ask(void *unused) { MPI_Comm_rank(MPI_COMM_SELF, &(int){0}); return unused; }
static void in_thread(void *(*run)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
    pthread_join(thread, NULL);
}
static void meanwhile(void *a, void *b, int *count, MPI_Datatype *type) { in_thread(ask); }
int main(int argc, char **argv)
{
    MPI_Op op;
    MPI_Win win;
    MPI_File file;
    test_start_threads(IS("finalize") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED);
    if (IS("finalize")) {
        in_thread(finalize);
        return 0;
    }
    in_thread(ask); /* in turn, which is right */
    if (IS("together")) {
        MPI_Op_create(meanwhile, 1, &op);
        MPI_Reduce_local(INTS(0), INTS(0), 1, MPI_INT, op);
    }
    if (IS("window")) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        world_rank ? MPI_Win_free(&win) : MPI_Win_fence(0, win);
    }
    if (IS("file")) {
        MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
        (world_rank ? MPI_File_write_ordered : MPI_File_write_all)(file, "", 1, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    return test_finish();
}
PROGRAM
start_case finalize 'mpiexec --check -n 1 ../fatal finalize' 'MPI is ended by another thread' 'Rule thread-level'
start_case together 'mpiexec --check -n 1 ../fatal together' 'two threads are in MPI at once' 'rank 0: MPI_Comm_rank'
start_case window 'mpiexec --check -n 2 ../fatal window' 'comes next on window #' 'rank 0: MPI_Win_fence$' 'rank 1: MPI_Win_free$'
start_case file 'mpiexec --check -n 2 ../fatal file' 'comes next on file data' 'rank 1: MPI_File_write_ordered$'
await_cases
expect 0 mpiexec --check -n 1 ./fatal none
