# Which job a process joins: behind wrappers, in a rank's script, and as a rank's helper.
# shellcheck disable=SC2016 # the ranks' shells expand these
. "$SOURCE/tests/launch/launch.bash"

compile member <<'END'
#include <unistd.h>

/* The name of a file that the program creates or waits for. */
static const char *after(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) ? NULL : word + strlen(prefix);
}

static void await(const char *file)
{
    while (access(file, F_OK) != 0)
        usleep(1000);
}

/* usage: member NAME [DEED [COMMAND]]. All ranks of a job must have the same name. */
int main(int argc, char **argv)
{
    const char *deed = argc > 2 ? argv[2] : "";
    char *first_job = getenv("HEARTH_JOB"), name[32] = "";
    if (after(deed, "late:"))
        await(after(deed, "late:"));
    test_start();
    MPI_Bcast(strcpy(name, argv[1]), sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD);
    CHECK(!strcmp(name, argv[1]));
    printf("%s %d/%d\n", name, world_rank, world_size);
    if (!strcmp(deed, "stale")) /* as Python passes on its copy of the environment */
        setenv("HEARTH_JOB", first_job, true);
    if (argc > 3 && world_rank == 0)
        CHECK(system(argv[3]) == 0);
    if (!strcmp(deed, "settings"))
        CHECK(!strcmp(getenv("HEARTH_CONNECT_TIMEOUT"), "7"));
    if (!strcmp(deed, "abort") && world_rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 9);
    if (!strcmp(deed, "abort") || !strcmp(deed, "deadlock"))
        MPI_Recv(NULL, 0, MPI_INT, !world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!strcmp(deed, "spawn")) {
        MPI_Comm other;
        MPI_Comm_get_parent(&other);
        if (other == MPI_COMM_NULL)
            MPI_Comm_spawn("env", (char *[]){"-i", "sh", "-c", "./member child spawn; ./member next", NULL},
                           2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
        MPI_Barrier(other);
    }
    test_finish();
    if (!strcmp(deed, "exec"))
        execl(argv[0], argv[0], "again", NULL);
    return 0;
}
END

# Runs a command with no descriptor but the standard three.
cat >closing <<'END'
#!/bin/bash
for fd in {3..30}; do exec {fd}>&-; done
exec "$@"
END
chmod +x closing

both() {
    local name
    for name; do printf '%s\n' "$name 0/2" "$name 1/2"; done | paste -sd '|'
}

# A cleared environment.
prints "$(both a)" mpiexec -n 2 -genv HEARTH_CONNECT_TIMEOUT 7 env -i ./member a settings
prints "$(both a b)" mpiexec -n 2 ./closing env -i sh -c './member a && ./member b'
prints "$(both a child next)" mpiexec -n 2 ./member a spawn
prints "$(both a a | tr '|' '\n' | sort | paste -sd '|')" mpiexec -n 2 mpiexec -n 2 env -i ./member a
prints 'a 0/1|a 0/1' mpiexec -n 2 env -u HEARTH_JOB ./member a
prints 'a 0/1|a 0/1' mpiexec -n 2 env -i HEARTH_JOB= ./member a
expect 0 mpiexec -n 2 sh -c 'to=$HEARTH_RANK; (env -i sh -c "./member a late:go$to; echo \$? >status$to" &)
    touch "go$to"; until [ -s "status$to" ]; do sleep 0.01; done'
contains err 'cannot tell which rank'
lacks status0 '^0$' "a process that could not join returned 0"

# Programs in turn.
prints "$(both a b c)" mpiexec -n 2 sh -c './member a && ./member b && ./member c'
prints "$(both a again)" mpiexec -n 2 ./member a exec
expect 0 bash -c 'ulimit -n 48; mpiexec -n 3 sh -c "for i in \$(seq 60); do ./member \$i || exit; done"'
[[ $(sort -u out | grep -c '/3$') == 180 ]] || fail "60 programs in turn printed: $(head out)"
refuses 9 'rank 1 .* aborted' mpiexec -n 2 sh -c './member a; ./member b abort; sleep 60'
refuses 1 'deadlock' mpiexec -n 2 sh -c './member a; ./member b; ./member c deadlock'
contains err 'MPI_Recv'
refuses 1 'equally many' mpiexec -n 2 sh -c './member a; [ "$HEARTH_RANK" = 1 ] || ./member b'
refuses 9 'rank 1 .* aborted' mpiexec -n 2 sh -c './member a; (sleep 0.$((HEARTH_RANK * 2 + 1)); ./member b abort) &'
refuses 0 'only the first' mpiexec -n 2 --profile profile.json sh -c './member a; ./member b'
expect 0 mpiexec -n 2 sh -c './member a - "touch began; until [ -e tried ]; do sleep 0.01; done" &
    if [ "$HEARTH_RANK" = 0 ]; then ./member b late:began; touch tried; fi; wait'
contains err 'has not called MPI_Finalize'

# Helpers, which start MPI once the shell that started them has gone.
for deed in - stale; do
    for wrapper in '' 'env -i'; do
        rm -f go helped
        prints "$(both a b)|tool 0/1" mpiexec -n 2 sh -c '"$@" && ./member b' sh ./member a "$deed" \
            "( ($wrapper ./member tool late:go; touch helped) &); touch go
             until [ -e helped ]; do sleep 0.01; done"
    done
done
# One that outlives its rank's program does not take the place of the next.
rm -f go helped
prints "$(both a b)|tool 0/1" mpiexec -n 2 sh -c './member a - "(./member tool late:go; touch helped) &"
    [ "$HEARTH_RANK" = 1 ] || touch go; until [ -e helped ]; do sleep 0.01; done; ./member b'

if unshare -rpfn --mount-proc true 2>/dev/null; then
    prints "$(both a b)" mpiexec -n 2 ./closing unshare -r sh -c './member a && ./member b'
    prints "$(both a)" mpiexec -n 2 ./closing unshare -rpf --mount-proc ./member a
    prints "$(both a)" mpiexec -n 2 ./closing unshare -r env -i ./member a
    prints "$(both a)" mpiexec -n 2 unshare -rpf --mount-proc env -i ./member a
    prints "$(both a child next)" mpiexec -n 2 unshare -r ./member a spawn
    prints "$(both a)|tool 0/1" mpiexec -n 2 unshare -rn ./member a - './member tool'
    refuses failure 'container hides' mpiexec -n 2 ./closing unshare -rn ./member a
    refuses failure 'hides mpiexec' mpiexec -n 2 unshare -rn env -i ./member a
else
    leave_out "containers need permission to make namespaces"
fi

# As sudo does. The capability lets the other user reach the program and the library.
other=(./closing setpriv --reuid 65534 --inh-caps +dac_read_search --ambient-caps +dac_read_search)
if "${other[@]}" true 2>/dev/null; then
    refuses failure 'another user' mpiexec -n 2 "${other[@]}" env -i ./member a
    refuses failure 'another user' mpiexec -n 2 "${other[@]}" ./member a
    prints "$(both a)|tool 0/1" mpiexec -n 2 ./member a - "${other[*]} env -i ./member tool"
else
    leave_out "running as another user needs root"
fi
