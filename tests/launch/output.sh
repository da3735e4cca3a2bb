# Input and output.
# shellcheck disable=SC2016 # the ranks' shells expand these
. "$SOURCE/tests/launch/launch.bash"

seq 40000 >input
expect 0 mpiexec -n 3 cat <input
cmp input out || fail "rank 0 alone should get the input"
prints '2 x' mpiexec -n 3 --stdin 2 sh -c 'sed "s/^/$HEARTH_RANK /"' <<<x
head -c 1000000 /dev/urandom >input
expect 0 mpiexec -n 2 cat <input
cmp input out || fail "binary output was changed"

# seq writes in blocks that end in mid-line, and the reader starts late.
mpiexec -n 5 sh -c 'seq -f "$HEARTH_RANK %0200g" 3000' | { sleep 0.3 && cat; } >out
[[ ${PIPESTATUS[0]} == 0 ]] || fail "the job with a late reader failed"
for rank in 0 1 2 3 4; do seq -f "$rank %0200g" 3000; done >expected
sort -s -k 1,1 out | cmp - expected || fail "lines were torn, lost or reordered"

expect 0 mpiexec -n 3 sh -c 'head -c 1000000 /dev/zero | tr "\0" $HEARTH_RANK; echo'
[[ $(tr -s 012 <out | sort | xargs) == '0 1 2' && $(wc -c <out) == 3000003 ]] || fail "long lines were torn"
prints 'x|x' mpiexec -n 2 printf x

# A prompt appears while its rank waits; another rank's line then starts on a line of its own.
mpiexec -n 1 sh -c 'printf "name? "; until [ -e answered ]; do sleep 0.02; done' : \
    sh -c 'until [ -e asked ]; do sleep 0.02; done; echo other' >out &
eventually grep -q 'name? ' out
touch asked
eventually grep -qx other out
touch answered
wait $! || fail "the job with a prompt failed"

mpiexec -n 2 sh -c '[ $HEARTH_RANK = 1 ] || for i in 1 2 3; do echo o$i; echo e$i >&2; done' >out 2>&1 ||
    fail "the job with one file for both streams failed"
[[ $(xargs <out) == 'o1 e1 o2 e2 o3 e3' ]] || fail "stdout and stderr lost their order: $(xargs <out)"

both='echo a; echo b; echo c >&2'
prints '[1,0]<stdout>: a|[1,0]<stdout>: b' mpiexec -n 1 --tag-output sh -c "$both"
same err '[1,0]<stderr>: c'
prints '[0] a|[0] b|[0] c|[1] a|[1] b|[1] c' mpiexec -n 2 -l --merge-stderr-to-stdout sh -c "$both"
prints '' mpiexec -n 2 --output-filename logs/run sh -c "$both"
same logs/run.1.out $'a\nb'
same logs/run.0.err c
prints '[1,0]<stdout>: a|[1,0]<stdout>: b|[1,0]<stdout>: c' mpiexec -n 1 --output TAG,merge sh -c "$both"
prints '' mpiexec -n 2 --output file=named:nocopy sh -c "$both"
same named.1.err c
refuses 2 "there is no form 'xml'" mpiexec --output tag,xml true
refuses 1 'cannot write the output file' mpiexec -n 2 --output-filename input/run true

# Lines that C's stdout has taken survive another rank's abort, whatever came before MPI_Init.
compile aborts <<'EOF'
int main(void)
{
    int own;
    puts("before");
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    puts("after");
    MPI_Barrier(MPI_COMM_WORLD);
    return own == 0 ? MPI_Abort(MPI_COMM_WORLD, 3) : MPI_Barrier(MPI_COMM_WORLD);
}
EOF
expect 3 mpiexec -n 2 ./aborts
[[ $(sort out | xargs) == 'after after before before' ]] || fail "an abort lost output: $(xargs <out)"
expect 3 mpiexec -n 2 --output-filename aborted ./aborts
same aborted.1.out $'before\nafter'

for ranks in 1 3; do
    timeout 60 env --default-signal=PIPE mpiexec -n $ranks yes 2>err | head -n 1 >out
    [[ ${PIPESTATUS[0]} == 141 && ! -s err ]] || fail "a closed reader should end the job quietly"
done
refuses 1 'No space left' sh -c 'mpiexec -n 2 echo a >/dev/full'
expect 1 sh -c 'mpiexec -n 2 sh -c "echo a >&2" 2>/dev/full'
expect 0 sh -c 'mpiexec -n 2 sh -c "cat; echo a; echo b >&2" <&- >&- 2>&-'

# A reader that never reads does not hold up the timeout.
mkfifo stuck
exec 3<>stuck
refuses 110 'timed out' sh -c 'mpiexec -n 2 --timeout 0.2 yes >stuck'
