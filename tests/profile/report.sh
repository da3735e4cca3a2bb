# hearth report and hearth compare, also on a profile that the first release wrote.
. "$SOURCE/tests/profile/profile.bash"

# examples/heat.c, 64 points and 10 steps, on four ranks dealt round over two packages of two nodes.
stored=$SOURCE/tests/profile/heat-version-1.json
mpicc -g -O2 "$SOURCE/examples/heat.c" -o heat -lm || fail "heat does not compile"

expect 0 hearth report "$stored"
contains out '^Profile of ./heat 64 10$'
contains out 'Rank to rank +20.0 KiB: 10.0 KiB across nodes, 10.0 KiB across packages$'
contains out ' 160 +-  MPI_Isend$'
contains out '^ +3 .* - +1 +3 +- '

# Nothing is lost on the way to a page, or to a copy.
expect 0 hearth report "$stored" --output old.html
expect 0 hearth report "$stored" -o copy.json
sed -n 's/.*<script type="application.json" id="data">\(.*\)<.script>/\1/p' old.html >embedded.json
for made in embedded.json copy.json; do
    holds $made <<END
old = json.load(open("$stored"))
assert [r.pop("package") for r in d["ranks"]] == [0, 0, 1, 1]
assert {member: d[member] for member in old} == old
END
done
expect 0 hearth suggest "$stored"
has_lines out 4 || fail "not a line for each rank: $(<out)"

export HWLOC_SYNTHETIC='package:2 numa:2 l3:1 core:4 pu:1'
expect 0 mpiexec -n 4 --map-by core --profile packed.json --profile packed.txt ./heat 64 10
expect 0 hearth report packed.json
[[ $(tail -n +2 out | wc -l) == $(tail -n +2 packed.txt | wc -l) ]] || fail "a saved profile has another summary"
expect 0 mpiexec -n 4 --map-by numa --bind-to core -x OMP_NUM_THREADS=3 --profile spread.json ./heat 64 20

expect 0 hearth compare packed.json spread.json
contains out '^A: packed.json, 4 ranks of ./heat 64 10$'
contains out '^   --map-by numa --bind-to core; .*OMP_NUM_THREADS=3'
contains out '^ +20.0 KiB +0 B +-100.0%  within an L3$'
contains out '^ +0 B +20.0 KiB +new  across packages$'
contains out '^ +20.0 KiB +40.0 KiB +\+100.0%  in messages$'
contains out '  MPI_[A-Za-z_]+ at heat.c:[0-9]+ '
contains out '^rank 3 moved from CPUs 3, node 0 to CPUs 12, node 3$'
lacks out 'rank 0 moved' "a rank that stayed is said to have moved"

expect 0 hearth compare "$stored" spread.json
contains out 'TIME BY FUNCTION'
contains out '^ +10.0 KiB +20.0 KiB +\+100.0%  across packages$'
contains out '^no rank moved$'

# A terminal obeys the C1 controls as it does an escape.
sed 's/"64"/"a\\u009b2J\\u001b[2J\\n\\u00b5"/' "$stored" >controls.json
expect 0 hearth report controls.json
contains out '^Profile of ./heat a\?\?2J\?\[2J\?µ 10$'

echo '{"format": "hearth-profile", "version": 1}' >empty.json
refuses 2 'empty.json: "ranks" must list' hearth compare packed.json empty.json
refuses 2 'cannot read none.json' hearth compare none.json packed.json
refuses 2 'something is missing' hearth compare packed.json
refuses 2 "cannot use 'third'" hearth compare packed.json spread.json third
refuses 2 'names no format' hearth report packed.json --output p.pdf
