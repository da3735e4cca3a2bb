# hearth suggest finds the blocks of a shuffled stencil.
. "$SOURCE/tests/profile/profile.bash"

compile stencil <<'END'
int main(int argc, char **argv)
{
    int rank, shape[2] = {6, 6}, periodic[2] = {0, 0};
    char out[4][1000] = {0}, in[4][1000];
    MPI_Comm shuffled, grid;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    srand(rank + 2);
    MPI_Comm_split(MPI_COMM_WORLD, 0, rand(), &shuffled);
    MPI_Cart_create(shuffled, 2, shape, periodic, 0, &grid);
    MPI_Neighbor_alltoall(out, 1000, MPI_CHAR, in, 1000, MPI_CHAR, grid);
    return MPI_Finalize();
}
END

# Four blocks of 3 by 3 cut 12 edges, each with 1000 bytes both ways.
export HWLOC_SYNTHETIC='package:4 numa:1 l3:3 core:3 pu:2'
expect 0 mpiexec -n 36 --map-by core --profile before.json ./stencil
holds before.json <<<'assert d["bytes_by_locality"]["cross_node"] > 3 * 24000'
expect 0 hearth suggest before.json --output ranks
contains out '^cross-node traffic: .* 23.4 KiB with this file \([67][0-9]% less\)'
[[ $(cut -d = -f 3 ranks | sort -n) == $(seq 0 35) ]] || fail "ranks do not have a core each: $(<ranks)"
expect 0 mpiexec --rankfile ranks --profile after.json ./stencil
holds after.json <<<'assert d["bytes_by_locality"]["cross_node"] == 24000'

# Ranks keep their numbers of cores, be they wider than an L3 or unlike each other.
expect 0 mpiexec --profile mixed.json -n 34 --map-by core ./stencil : -n 2 --cpu-list 0-7 --map-by slot:PE=4 ./stencil
expect 0 hearth suggest mixed.json
[[ $(grep -c 'slot=[0-9]*$' out) == 34 && $(tail -n 2 out | cut -d = -f 3 | sort | xargs) == '0-3 4-7' ]] ||
    fail "ranks have other numbers of cores: $(<out)"

# Larger grids, from made-up profiles.
python3 "$SOURCE/tests/profile/shuffled_grids.py" || fail "a layout is over 10% worse than blocks"

stored=$SOURCE/tests/profile/version-1.json
{ printf '\xef\xbb\xbf' && cat "$stored"; } >marked.json
expect 0 hearth suggest marked.json
contains err 'cross-node traffic: 800 B as profiled, 200 B with this file \(75% less\)'
has_lines out 4 || fail "not a line for each rank: $(<out)"

# damaged EDIT PATTERN
damaged() {
    sed "$1" "$stored" >bad.json
    refuses 2 "$2" hearth suggest bad.json
}
damaged 's/"version": 1/"version": 2/' 'version 2.*upgrade'
damaged 's/hearth-profile/other/' 'not in the format'
damaged 's/"to": 1/"to": 4/' 'item 0 of "traffic" has no valid "to"'
damaged 's/: 400/: 9223372036854775807/' 'no valid "bytes"'
damaged 's/"allowed_cpus": "2"/"allowed_cpus": 2/' 'item 1 of "ranks"'
damaged 's/"machine"/"other"/' 'no rank ran'
damaged '9,99d' 'line 9, is not JSON'
refuses 2 'cannot read none.json' hearth suggest none.json
refuses 2 'something is missing' hearth suggest
