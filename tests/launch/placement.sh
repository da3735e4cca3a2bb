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

refuses 2 HWLOC_XMLFILE env HWLOC_XMLFILE=absent.xml mpiexec -n 2 true

export HWLOC_SYNTHETIC='package:2 [numa(memory=1073741824)] l3:1 core:2 pu:2(indexes=2*4:1*2)'
prints "0,4 $own|2,6 $own" mpiexec -n 2 --map-by numa --bind-to core sh -c "echo \$HEARTH_CPUS \$($mask)"

expect 0 mpiexec -n 1 --dry-run true : -n 1 -env OMP_NUM_THREADS 8 true
contains out 'not bound'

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
