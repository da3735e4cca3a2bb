# Every benchmark runs on Hearth, and the tables, the plots and the result file have their shape.
. "$SOURCE/tests/script.bash"
bench=(python3 -B "$SOURCE/bench/run.py" --hearth "$BUILD" --out .)

# A peer that cannot be used is reported and left out.
mkdir -p peers/mpich/bin && touch peers/mpich/bin/mpiexec
MPI_PEERS=$PWD/peers expect 0 "${bench[@]}" --effort smoke --peers mpich
contains out '^mpich is left out: '
for group in latency bandwidth rate halo collectives rma overlap threads io startup memory; do
    contains out "^$group \(.*\) +bounce +hearth .*lead$"
done
contains out '^threads .* hearth-direct +hearth-handoff'
contains out '^one_comm 8 B, 2 ranks, 2 threads +- +[0-9.]+ +[0-9.]+ +[0-9.]+ '
contains out '^start_to_exit, 2 ranks +- +[0-9.]+ +[0-9.]+ +-$'
contains plots/collectives-barrier-by-ranks.svg '<polyline points="[0-9.,]+ [0-9.,]+ [0-9.,]+"'
mv out measured
expect 0 "${bench[@]}" --read results.json
cmp out measured || fail "the result file does not give the same table"

# Invented samples, whose leads can be worked out by eye.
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

sed 's/"version": 1,/"version": 99,/' "$invented" >newer.json
expect 1 "${bench[@]}" --read newer.json
contains err 'version 99; read it with a newer Hearth'
head -c 400 "$invented" >cut.json
expect 1 "${bench[@]}" --read cut.json
contains err 'not a whole result file'
expect 2 "${bench[@]}" latncy
contains err 'no group is called latncy; choose from latency'
