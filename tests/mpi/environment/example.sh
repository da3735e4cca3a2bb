# The example checks itself against the exact solution.
. "$SOURCE/tests/script.bash"

mpicc -O2 "$SOURCE/examples/heat.c" -o heat -lm || fail "the example does not compile"
for ranks in 1 4 7; do
    expect 0 mpiexec -n "$ranks" ./heat 50 100
    contains out 'correct$'
done
expect 2 mpiexec -n 2 ./heat nonsense
