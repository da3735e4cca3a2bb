# Every benchmark runs on Hearth, and the tables, the plots and the result file have their shape.
. "$SOURCE/tests/script.bash"
bench=(python3 -B "$SOURCE/bench/run.py" --hearth "$BUILD" --out .)

# A peer that cannot be used is reported and left out.
mkdir -p peers/mpich/bin && touch peers/mpich/bin/mpiexec
MPI_PEERS=$PWD/peers expect 0 "${bench[@]}" --effort smoke --peers mpich
contains out '^mpich is left out: '
for group in latency bandwidth rate halo collectives rma overlap threads patterns io startup memory; do
    contains out "^$group \(.*\) +bounce +hearth .*lead$"
done
contains out '^threads .* hearth-direct +hearth-handoff'
contains out '^one_comm 8 B, 2 ranks, 2 threads +- +[0-9.]+ +[0-9.]+ +[0-9.]+ '
contains out '^start_to_exit, 2 ranks +- +[0-9.]+ +[0-9.]+ +-$'
contains plots/collectives-barrier-by-ranks.svg '<polyline points="[0-9.,]+ [0-9.,]+ [0-9.,]+"'
contains out '^first_contact 8 B, 8 ranks +[0-9.]+ +alltoall_by_hand +[0-9.]+ '
contains out '^Cliffs above 1.3x: [0-9]+ in [0-9]+ steps'
mv out measured
rm probed.machine
expect 0 "${bench[@]}" --read results.json
contains probed.machine '^same_l3_ns = [0-9.]+'
cmp out measured || fail "the result file does not give the same table"

# Invented samples, in a file as the first release wrote them, whose leads can be worked out by eye.
invented=$SOURCE/tests/bench/version-1.json
expect 0 "${bench[@]}" --read "$invented" --markdown pictures
contains out '^\| pingpong 8 B, 2 ranks \| µs \| 0.20 \| 2.00 \| 7.00 \| 5.00 \| 0.250 \| 2.50x \|$'
contains out '^\| pingpong 100 B.* ~0.75x \|$'
contains out '^\| stream 1 MiB, 2 ranks \| GB/s \| 0.20 \| 10.5 .* ~4.00x \|$'
contains out 'ahead of the best peer in 2 of 3 compared rows \(4 measured\)'
contains out '^Invented \\<b\\>\\\|\?'
contains pictures/latency-pingpong-2-ranks.svg '&lt;i&gt;'
python3 -c 'import sys, xml.dom.minidom as x; [x.parse(f) for f in sys.argv[1:]]' p*/*.svg || fail "bad SVG"
expect 0 "${bench[@]}" --read "$invented" --bounce 0.05 latency
contains out '^pingpong 8 B.* ~1.20x$'

# Planted among them: two cliffs, steps that are none, and a call that is slower than its relative.
expect 0 "${bench[@]}" --read "$SOURCE/tests/bench/findings.json"
grep '^Cliff' out >cliffs
cmp cliffs - <<'END' || fail "other cliffs than the planted ones: $(<cliffs)"
Cliff: bcast on 2 ranks takes 2.00 µs at 200 B and 12.0 µs at 400 B (3.00x).
Cliff: bcast on 2 ranks takes 12.0 µs at 400 B and 6.00 µs at 800 B (2.00x).
Cliffs above 1.3x: 2 in 5 steps of size; 1 more could not be compared.
END
contains out '^gatherv 8 B, 8 ranks +9.00 +gather +3.00 +3.00x +over 2x$'
contains out '^scatterv 8 B, 8 ranks +3.00 +scatter +2.00 +~1.50x +2x$'
contains out '^gatherv 8 B, 32 ranks +9.00 +gather +3.00 +3.00x +-$'
contains out '^Patterns on 2 ranks: .* 1 of 2 compared rows .* mean 2.00x; least 0.50x, at tiles'

sed 's/"version": 1,/"version": 99,/' "$invented" >newer.json
expect 1 "${bench[@]}" --read newer.json
contains err 'version 99; read it with a newer Hearth'
head -c 400 "$invented" >cut.json
expect 1 "${bench[@]}" --read cut.json
contains err 'not a whole result file'
expect 2 "${bench[@]}" latncy
contains err 'no group is called latncy; choose from latency'
