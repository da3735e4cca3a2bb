# Placement as a user sees it. tests/unit/launch/placement.c has the rules.
# shellcheck disable=SC2016 # the ranks' shells expand these
. "$SOURCE/tests/launch/launch.bash"

mask='sed -n "s/Cpus_allowed_list:\t//p" /proc/self/status'
own=$(sh -c "$mask")
last=${own##*[-,]}

prints "$own" mpiexec -n 1 sh -c "$mask"
prints "$last|$last" mpiexec -n 2 --cpu-set "$last" sh -c "$mask"
prints "$last|$last" taskset -c "$last" mpiexec -n 2 --bind-to core sh -c "$mask"
expect 0 mpiexec -n 3 --bind-to hwthread --dry-run=csv
planned=$(sed 1d out | cut -d , -f 1,2 | paste -sd '|')
prints "$planned" mpiexec -n 3 --bind-to hwthread --report-bindings sh -c "echo \$HEARTH_RANK,\$($mask)"
contains err '^rank 2 is bound to CPUs [0-9]+;'

expect 0 env LD_DEBUG=files mpiexec -n 2 true
lacks err hwloc "a plain job should not load hwloc"
expect 0 env LD_DEBUG=files mpiexec -n 2 --bind-to core --dry-run true
contains err libhwloc

expect 0 hearth info
if grep -q 'NUMA memory policy *yes' out; then
    expect 0 mpiexec -n 1 --membind interleave cat /proc/self/numa_maps
    contains out 'interleave:'
else
    leave_out "--membind needs a kernel that allows NUMA memory policies"
fi

if command -v numactl >/dev/null && numactl --interleave=all true; then
    expect 0 numactl --interleave=all mpiexec -n 1 --report-bindings true
    contains err 'memory interleave:[-,0-9]+ \(inherited\)'
fi

# A job keeps off the cores that another is bound to. Jobs of other tests may hold some too.
keeps_off() {
    [[ $(OMP_NUM_THREADS=1 OMP_PLACES=threads mpiexec -n 1 sh -c "$mask") == "$1" ]]
}
if [[ $own == 0-1 && $(mpiexec echo | wc -l) == 2 ]]; then
    echo 'rank 0=localhost cpus=0' >first
    mpiexec --rankfile first sleep 60 &
    eventually keeps_off 1
    kill $!
    wait $!
fi

refuses 2 HWLOC_XMLFILE env HWLOC_XMLFILE=absent.xml mpiexec -n 2 true

export HWLOC_SYNTHETIC='package:2 [numa(memory=1073741824)] l3:1 core:2 pu:2(indexes=2*4:1*2)'
prints "0,4 $own|2,6 $own" mpiexec -n 2 --map-by numa --bind-to core sh -c "echo \$HEARTH_CPUS \$($mask)"

# OpenMP gets a rank's share of the CPUs, unless the user says otherwise, and each job decides anew.
prints '2|2|2|2' mpiexec -n 4 printenv OMP_NUM_THREADS
prints '2|2|2|2' mpiexec -n 4 -x OMP_NUM_THREADS= printenv OMP_NUM_THREADS
prints '1|1|1|1' env OMP_NUM_THREADS=1 mpiexec -n 4 printenv OMP_NUM_THREADS
prints 'unset|unset' mpiexec -n 2 mpiexec -n 1 sh -c 'echo ${OMP_NUM_THREADS-unset}'
refuses 0 '12 threads on 8 CPUs' env OMP_NUM_THREADS=3 mpiexec -n 4 true
if echo 'int omp_get_max_threads(void); int main(void) { return !omp_get_max_threads(); }' |
    cc -fopenmp -x c - -o hybrid 2>/dev/null; then
    expect 0 mpiexec -n 2 --dry-run=csv nice ./hybrid
    contains out '^1,"2-3,6-7"'
else
    leave_out "the compiler has no OpenMP"
fi

expect 0 mpiexec -n 2 --map-by numa --bind-to core --membind remote --dry-run=csv touch ran
same out 'rank,cpus,numa,l3,package,cores,membind
0,"0,4",0,0,0,0,remote:1
1,"2,6",1,1,1,2,remote:0'

printf 'rank 0=localhost slot=0:*\nrank 1=localhost slot=3\nrank 2=localhost slot=1-2\n' >ranks
expect 0 mpiexec --rankfile ranks --dry-run touch ran
same out 'simulated machine, 4 usable cores, 8 hardware threads
  package 0: rank 0
    numa 0, 1.0 GiB
      l3cache 0
              +-----+-----+
        cpus  | 0,4 | 1,5 |
        ranks |     | 2   |
              +-----+-----+
  package 1
    numa 1, 1.0 GiB
      l3cache 1
              +-----+-----+
        cpus  | 2,6 | 3,7 |
        ranks | 2   | 1   |
              +-----+-----+'
[[ ! -e ran ]] || fail "--dry-run ran the program"

expect 0 env HWLOC_SYNTHETIC='package:2 [numa] [numa] core:1 pu:1' mpiexec -n 1 --dry-run
[[ $(grep -A 1 -E '^ +numa 2' out) =~ numa\ 3,.*memory\ only$ ]] || fail "node 3 is not beside node 2: $(<out)"
