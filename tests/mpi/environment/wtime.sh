# MPI_Wtime starts near 0, and is one clock before and after MPI_Init, on all ranks and in spawned jobs.
. "$SOURCE/tests/script.bash"

compile clocks <<'END'
/* A time that is read after a message has arrived is later than one read before it was sent. */
static void check_one_clock(MPI_Comm comm)
{
    int size, *is_global, found;
    MPI_Comm_size(comm, &size);
    for (int root = 0; root < size; root++) {
        double sent = MPI_Wtime();
        MPI_Bcast(&sent, 1, MPI_DOUBLE, root, comm);
        CHECK(sent <= MPI_Wtime());
    }
    MPI_Comm_get_attr(comm, MPI_WTIME_IS_GLOBAL, &is_global, &found);
    CHECK(found && *is_global);
}

static double uptime(void)
{
    double seconds = 0;
    FILE *file = fopen("/proc/uptime", "r");
    CHECK(fscanf(file, "%lf", &seconds) == 1);
    fclose(file);
    return seconds;
}

/* The argument is the machine's uptime from before the job began. */
int main(int argc, char **argv)
{
    double early = MPI_Wtime();
    MPI_Comm other, all;
    test_start();
    double now = MPI_Wtime();
    CHECK(0 <= early && early <= now);
    CHECK(argc == 2 && now <= uptime() - atof(argv[1]) + 0.02);
    check_one_clock(MPI_COMM_WORLD);
    MPI_Comm_get_parent(&other);
    bool is_child = other != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(other, is_child, &all);
    check_one_clock(all);
    return test_finish();
}
END

uptime() { cut -d' ' -f1 /proc/uptime; }
expect 0 ./clocks "$(uptime)"
expect 0 mpiexec -n 3 ./clocks "$(uptime)"
expect 0 mpiexec -n 3 env -i ./clocks "$(uptime)"

shifted=(unshare -rf --time --monotonic 8640000)
"${shifted[@]}" true 2>/dev/null || skip "needs permission to make a time namespace"
expect 0 "${shifted[@]}" mpiexec -n 2 ./clocks "$(uptime)"
expect 0 mpiexec -n 1 "${shifted[@]}" ./clocks "$(uptime)" : -n 1 ./clocks "$(uptime)"
