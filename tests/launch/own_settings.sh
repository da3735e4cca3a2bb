# The settings that mpiexec itself reads, when -env gives them to one program of several.
. "$SOURCE/tests/launch/launch.bash"

compile stuck <<'END'
int main(void)
{
    test_start();
    MPI_Recv(NULL, 0, MPI_INT, 1 - world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return test_finish();
}
END

# The last program has no say over the first.
expect failure mpiexec --timeout 3 -env HEARTH_DETECT_DEADLOCK off ./stuck : -env HEARTH_DETECT_DEADLOCK on ./stuck
lacks err 'deadlock:' "a program that opted out was ended as deadlocked"
contains err 'time'

# Only ranks that share a CPU do without glibc's restartable sequences, and the user has the last word.
compile sequences <<'END'
extern const unsigned __rseq_size __attribute__((weak));
int main(void)
{
    return puts(&__rseq_size && __rseq_size ? "on" : "off") < 0;
}
END
one_cpu=(taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" env -u GLIBC_TUNABLES)
usual=$("${one_cpu[@]}" ./sequences)
prints "$usual" "${one_cpu[@]}" mpiexec -n 1 ./sequences
prints 'off|off' "${one_cpu[@]}" mpiexec -n 2 ./sequences
prints "$usual|$usual" "${one_cpu[@]}" GLIBC_TUNABLES=glibc.pthread.rseq=1 mpiexec -n 2 ./sequences

cat >saver <<'END'
trap 'sleep 0.2; touch saved; exit' TERM
touch ready
while :; do sleep 0.02; done
END
fails_later='until [ -e ready ]; do sleep 0.02; done; exit 3'
expect 3 mpiexec -genv HEARTH_GRACE_MILLISECONDS 30000 sh saver : -env HEARTH_GRACE_MILLISECONDS 0 sh -c "$fails_later"
[[ -e saved ]] || fail "one program's setting cut another's grace short"

rm ready saved
expect 3 mpiexec -genv HEARTH_GRACE_MILLISECONDS 0 -env HEARTH_GRACE_MILLISECONDS 30000 sh saver : sh -c "$fails_later"
[[ -e saved ]] || fail "a program did not get its own grace"

refuses 2 'HEARTH_ABI' mpiexec true : -env HEARTH_ABI lam true
