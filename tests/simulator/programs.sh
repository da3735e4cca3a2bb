# bench/simulate from the outside: what a program sees, and what the report says of it.
. "$SOURCE/tests/script.bash"
[[ -x $BUILD/simulated/host ]] || skip "run 'make test-simulated', which builds the simulator"

simulate() {
    local status=$1
    shift
    expect "$status" "$SOURCE/bench/simulate" --build "$BUILD" "$@"
}

# figure WORDS: the number before those words in the report.
figure() {
    sed -n "s/^ *\([0-9,.]*\) *$1\$/\1/p" err | tr -d ,
}

# within VALUE LEAST MOST
within() {
    awk "BEGIN { exit !($1 >= $2 && $1 <= $3) }" || fail "$1 is not between $2 and $3"
}

sample=$SOURCE/tests/simulator/sample.c
epyc=(--machine epyc-2x64)

# Each rank has its own variables, options, random numbers and lines of output.
echo 'void simulator_align(void) {} void simulator_compute(void) {} void simulator_report(void) {}' >unused.c
mpicc -I"$SOURCE/bench/simulator/guest" "$sample" unused.c -o real || fail "the sample does not compile"
expect 3 mpiexec -n 3 -x WORD=given ./real own -abs 5
sort out >wanted
simulate 3 "${epyc[@]}" -n 3 -x WORD=given "$sample" own -abs 5
sort out | cmp - wanted || fail "the simulated program printed other lines than the real one"
contains out ', rank 2 of 3: given'

# A planted fault: two ranks' flags on one line. The line that writes them comes first.
line=$(grep -n 'planted fault' "$sample" | cut -d : -f 1)
simulate 0 "${epyc[@]}" -n 2 --map-by l3cache --sites 1 "$sample" flags 8
contains err "^[ 0-9,.]+ sample.c:$line\\b"
shared=$(figure 'between L3s')
cp err first
UNRELATED=1 simulate 0 "${epyc[@]}" -n 2 --map-by l3cache --sites 1 "$sample" flags 8
cmp err first || fail "two runs gave different figures"
simulate 0 "${epyc[@]}" -n 2 --map-by l3cache "$sample" flags 128
within "$shared" 1000 2020
within "$(figure 'between L3s')" 0 20

# The planner's placement decides the time: a hand-over is one transfer, of 26, 117 or 197 ns.
for case in core:26 l3cache:117 package:197; do
    simulate 0 "${epyc[@]}" -n 2 --map-by "${case%:*}" --bind-to core "$sample" handover
    within "$(cat out)" "${case#*:}" "${case#*:} + 1"
done

# Two ranks on one CPU take turns, and 256 ranks fit.
simulate 0 "${epyc[@]}" -n 2 --cpu-set 0 "$sample" compute
within "$(cat out)" 20 22
simulate 0 "${epyc[@]}" -n 256 "$sample" own
contains out ', rank 255 of 256'

# Skipping empty turns changes little, even where ranks spin, yield and sleep.
simulate 0 "${epyc[@]}" -n 8 --bind-to core --exact "$sample" late
exact=$(cat out)
within "$(figure sleeps)" 7 1000
simulate 0 "${epyc[@]}" -n 8 --bind-to core "$sample" late
within "$(cat out)" "$exact * 0.9" "$exact * 1.1"
# News takes a transfer each way and at most two system calls, of 26 and 200 ns.
simulate 0 "${epyc[@]}" -n 2 --bind-to core "$sample" news
within "$(cat out)" 52 600

# Failures end the job, and say where.
simulate 1 "${epyc[@]}" -n 4 "$sample" deadlock
contains err 'simulate: deadlock'
contains err '^ranks 0 1 2 3: called from .*sample.c:'
simulate 7 "${epyc[@]}" -n 4 "$sample" abort
simulate 134 "${epyc[@]}" -n 2 "$sample" crash
contains err 'rank 1 was killed by signal 6'
simulate 1 "${epyc[@]}" -n 1 "$sample" thread
contains err 'starts a thread'
simulate 2 "${epyc[@]}" -n 257 "$sample"
contains err 'at most 256 ranks'
simulate 2 --machine none "$sample"
contains err 'one of .*ryzen-16'
simulate 2 "${epyc[@]}" --map-by nothing "$sample"
contains err 'map-by'

hearth probe --machine-file >here.machine || fail "the probe failed"
simulate 0 --machine here.machine -n 2 "$sample" own

# An instruction of these kinds would run on the host, and cost nothing.
objdump -d "$BUILD/simulated/libmpi.a" >code || fail "cannot read the simulated library"
lacks code '\s(v?movnt|pause|prefetch|rdtsc|clflush|[lms]fence|lock |rep movsb)' 'a kernel lacks its seam; see base/seams.h'

# A gate can fail.
echo 'allreduce:8 8 transfers 63' >gates
expect 1 python3 -B "$SOURCE/bench/simulated.py" "$BUILD" gates gates
contains out '^BROKEN allreduce:8'

# A table is compared with an earlier one.
table=(python3 -B "$SOURCE/bench/simulated.py" "$BUILD" table --on ryzen-16:4 barrier gather:8)
expect 0 "${table[@]}"
awk '{ print $1, ($1 == "barrier:8" ? 4 * $2 : $2) }' out >baseline
expect 0 "${table[@]}" --baseline baseline
contains out 'geometric mean 2.00 of 2 rows, worst 1.00 \(gather:8\)'

# In every form the root of a gather finds all 26 blocks of 64 lines in its own L3, though 19 were written in others.
expect 0 python3 -B "$SOURCE/bench/simulated.py" "$BUILD" table --counts --on epyc-2x64:27 gather:4K igather:4K gather_init:4K
for form in gather igather gather_init; do
    within "$(awk -v row="$form:4K" '$1 == row { print $4 }' out)" '26 * 64' '2 * 27 * 64'
done

# A scatter goes by CMA once its blocks exceed the root's L2, even if they are shorter than a page.
expect 0 python3 -B "$SOURCE/bench/simulated.py" "$BUILD" table --counts --on epyc-2x64:128 scatter:3840 scatter:3848
within "$(awk '$1 == "scatter:3840" { print $12 }' out)" 0 0
within "$(awk '$1 == "scatter:3848" { print $12 }' out)" 127 254

# A dense alltoallv both writes and reads by its fast path, and one of short blocks does not.
sites=(python3 -B "$SOURCE/bench/simulated.py" "$BUILD" table --sites 50 --on ryzen-16:4)
expect 0 "${sites[@]}" alltoallv:256
contains out 'coll/alltoallv.c'
lacks out 'coll/(irregular.c|sources.h)' "a dense alltoallv left its fast path"
expect 0 "${sites[@]}" alltoallv:16
contains out 'coll/sources.h'

# Steps are sought in all three forms, which only a collective has.
expect 0 python3 -B "$SOURCE/bench/simulated.py" "$BUILD" steps --on ryzen-16:4 bcast:48 halo6:8
contains out '^even .* ibcast '
contains out '^even .* bcast_init '
expect 2 python3 -B "$SOURCE/bench/simulated.py" "$BUILD" table --on ryzen-16:4 ifarm:8
contains err 'only a collective'

# A search of all sizes finds a planted step of 1.6 in a time that rises with the bytes, and nothing else.
PYTHONPATH=$SOURCE/bench expect 0 python3 -B - <<'END'
from simulator.steps import LIMIT, Edge, narrow
def time_of(cell):
    size = int(cell.row.partition(":")[2])
    return (100 + size) * (1.6 if size > 3000 else 1)
edges = narrow(Edge("any", "any:2", 8, 65536), time_of)
steep = [edge for edge in edges if edge.step(*map(time_of, edge.cells())) > LIMIT]
assert len(steep) == 1 and 2900 < steep[0].below <= 3000 < steep[0].above < 3100, steep
assert [8] + [edge.above for edge in edges] == [edge.below for edge in edges] + [65536]
END
expect 0 python3 -B "$SOURCE/bench/simulated.py" "$BUILD" steps --on ryzen-16:4 --all-sizes --largest 64 --form blocking bcast
contains out '^even .* bcast .* 64 bytes'
