# The hearth program.
. "$SOURCE/tests/launch/launch.bash"

expect 0 env HEARTH_EAGER_LIMIT=1K HWLOC_SYNTHETIC='package:3 core:2 pu:1' hearth info
contains out '^Hearth MPI [0-9]'
contains out '6 usable cores'
contains out 'nameless shared memory +yes'
contains out 'HEARTH_EAGER_LIMIT +1K \(default: 16K\)'

expect 0 env HEARTH_EAGER_LIMIT=5000 hearth info
contains out 'contiguous, near  *0  inline'
contains out ' 41  eager '
contains out ' 5001  pipeline '
expect 0 hearth info
repeated=$(sed -n '/^Copy plan/,/^$/s/^.\{22\} *[0-9]*//p' out | uniq -d)
[[ -z $repeated ]] || fail "a row of the copy plan comes twice:$repeated"
cpus=$(mpiexec -n 2 --bind-to hwthread --dry-run=csv | sed 1d | cut -d , -f 2 | paste -sd ,)
expect 0 hearth probe --cpu-set "$cpus" --csv
contains out '^memory_latency_ns,[0-9]+,[0-9]+,[1-9]'
contains out '^bandwidth_gb_per_s,[0-9]+,[0-9]+,[0-9.]*[1-9]'
[[ ${cpus%,*} == "${cpus#*,}" ]] || contains out "^latency_ns,$cpus,[0-9.]*[1-9]"

prints 'a b' hearth exec echo a b
expect 0 hearth probe --help
contains out 'cpu-set'
refuses 2 'did you mean probe' hearth prob
refuses 2 'hearth probe \[' hearth probe --fast
refuses 2 'simulated' env HWLOC_SYNTHETIC='core:2 pu:1' hearth probe
refuses 2 'HEARTH_ABI' hearth exec --abi other true
refuses 127 'cannot run' hearth exec no-such-program
