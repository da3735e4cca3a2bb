# Separately launched jobs find each other by name, and a job's failure reaches those connected to it.
. "$SOURCE/tests/script.bash"

compile meet <<'C'
#include <unistd.h>

int main(int argc, char **argv)
{
    char port[MPI_MAX_PORT_NAME] = "";
    const char *role = argv[1], *service = argv[2];
    bool is_server = !strcmp(role, "server");
    MPI_Comm inter;
    test_start();
    if (is_server && world_rank == 0) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(service, MPI_INFO_NULL, port);
        fclose(fopen("published", "w"));
    } else if (world_rank == 0) {
        MPI_Lookup_name(service, MPI_INFO_NULL, port);
    }
    if (!strcmp(role, "stranger"))
        CHECK(seteuid(65534) == 0);
    (is_server ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    if (!strcmp(role, "dying-client"))
        _exit(1);
    int one = 1, others, *is_global, found;
    MPI_Comm_get_attr(inter, MPI_WTIME_IS_GLOBAL, &is_global, &found);
    CHECK(found && !*is_global);
    MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, inter);
    printf("met %d\n", others);
    MPI_Comm_disconnect(&inter);
    return test_finish();
}
C

serve() {
    rm -f published
    timeout 60 mpiexec -n 2 ./meet server "$PWD" >server.out 2>&1 &
    server=$!
    eventually test -e published
}

serve
if setpriv --euid 65534 true 2>/dev/null; then
    # The leak check at exit cannot inspect a process that has changed its user.
    ASAN_OPTIONS=detect_leaks=0 expect 43 ./meet stranger "$PWD"
    contains err "is another user's"
else
    leave_out "connecting as another user needs root"
fi
expect 0 mpiexec -n 3 ./meet client "$PWD"
wait "$server" || fail "the server failed: $(cat server.out)"
contains out '^met 2$'
contains server.out '^met 3$'

expect 38 ./meet client "$PWD"
contains err 'MPI_Lookup_name: no running job of yours has published'

serve
expect 1 ./meet dying-client "$PWD"
wait "$server" && fail "the server outlived its client"
contains server.out 'the connected job of process [0-9]+ has failed'

compile family <<'C'
#include <unistd.h>

int main(int argc, char **argv)
{
    const char *story = argv[1];
    MPI_Comm other;
    test_start();
    MPI_Comm_get_parent(&other);
    bool is_child = other != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    if (!strcmp(story, is_child ? "child-aborts" : "parent-aborts"))
        MPI_Abort(MPI_COMM_WORLD, 9);
    if (!strcmp(story, "child-aborts") && argc > 2)
        MPI_Comm_disconnect(&other);
    if (strstr(story, "aborts"))
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    if (!strcmp(story, "disconnected"))
        MPI_Comm_disconnect(&other);
    test_finish();
    if (!is_child)
        return fclose(fopen("parent-done", "w"));
    while (access("parent-done", F_OK) != 0)
        usleep(1000);
    usleep(50000);
    puts("last words");
    return world_rank == 0 ? 0 : 5;
}
C

for launcher in "env PATH=" "mpiexec -n 1"; do
    read -ra start <<<"$launcher"
    expect 9 "${start[@]}" ./family child-aborts
    expect 9 "${start[@]}" ./family child-aborts while-parent-disconnects
    rm -f parent-done
    expect 0 "${start[@]}" ./family disconnected
    contains out '^last words$'
    expect 5 "${start[@]}" ./family connected
done

# Passing on a child's status does not cut short the libraries that write their files at exit.
mpicc -shared -fPIC -x c -o liblate.so - -Wl,--as-needed <<'C' || fail "liblate does not compile"
#include <stdio.h>
#include <unistd.h>
__attribute__((destructor)) static void save(void)
{
    char name[32];
    snprintf(name, sizeof name, "saved-%d", getpid());
    fclose(fopen(name, "w"));
}
C
compile late_family -Wl,--no-as-needed -lmpi_abi "$PWD/liblate.so" <family.c
rm -f parent-done
expect 5 ./late_family connected
saved=(saved-*)
((${#saved[@]} == 3)) || fail "of 3 processes, only these ran a library's destructor: ${saved[*]}"

compile farm <<'C'
#include <dirent.h>
#include <unistd.h>

static int open_files(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* Ends only once the workers' jobs have left it no descriptor. */
int main(int argc, char **argv)
{
    MPI_Comm other;
    test_start();
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL)
        return test_finish();
    int before = open_files();
    for (int job = 0; job < 6; job++) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE);
        (job % 2 ? MPI_Comm_free : MPI_Comm_disconnect)(&other);
    }
    while (open_files() > before)
        usleep(1000);
    return test_finish();
}
C
expect 0 ./farm

# The pipe closes only when the orphaned children have ended too.
expect 0 bash -c './family parent-aborts 2>&1 | cat'
contains out 'the connected job of process [0-9]+ has failed'
