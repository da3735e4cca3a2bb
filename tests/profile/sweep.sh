# hearth sweep: combinations, order, failures, files and interruption.
. "$SOURCE/tests/profile/profile.bash"

cat >app <<'END'
#!/bin/sh
[ "$HEARTH_RANK" = 0 ] && echo "${MODE-unset}$OMPI_COMM_WORLD_SIZE$COMMON" >>log
[ "${MODE-}" != '<bad>"' ] || { echo it broke >&2; exit 3; }
END
chmod +x app

expect 1 hearth sweep -n 1,2 -x COMMON=, --vary 'MODE=default,<bad>"' --runs=2 -o r.json -o r.csv -o r.html -- ./app
[[ $(paste -sd ' ' log | sed 's/<bad>"/bad/g') =~ ^unset1,\ bad1,\ unset2,\ bad2,\ bad1,\ unset2,\ bad2,\ unset1,$ ]] ||
    fail "the runs were: $(<log)"
contains err "a run of '-n 1 -x MODE=<bad>\"' failed with status 3: it broke"
contains out '^  1  -n [12] .* fastest$'
contains out '^  -  -n 2 -x MODE.* failed$'
contains r.csv '^" -n 1 -x MODE=<bad>""",,,,0,2,failed$'
lacks r.html '<bad>' "the page has the user's markup"
holds r.json <<'END'
assert (d["format"], d["version"], d["interrupted"]) == ("hearth-sweep", 1, False)
assert [(len(r["seconds"]), r["failures"]) for r in d["results"]] == [(2, 0), (2, 0), (0, 2), (0, 2)]
first, second = d["results"][:2]
assert abs(first["median_seconds"] - sum(first["seconds"]) / 2) < 1e-6
assert first["median_seconds"] <= second["median_seconds"] and second["verdict"] != "slower"
END

expect 0 env HWLOC_SYNTHETIC='package:2 numa:1 core:2 pu:1' \
    hearth sweep -n 2 --map-by core,numa --membind bind:0,1,local --runs 1 -o r.json -- true
holds r.json <<'END'
assert {r["label"] for r in d["results"]} == {f"--map-by {m} --membind {b}" for m in ("core", "numa")
                                              for b in ("bind:0,1", "local")}
END

expect 0 hearth sweep -n 1 --vary $'TEXT=one\ntwo,\e[1m' --runs 1 -- true
contains out 'TEXT=one two '
contains out 'TEXT=\?\[1m'

# The figure is best with 4 threads to a rank, and with one thread to a core.
cat >rate <<'END'
#!/bin/sh
[ "$HEARTH_RANK" = 0 ] || exit 0
echo >>calls
[ "$HEARTH_SIZE" != 1 ] || exit 1
threads=${OMP_NUM_THREADS-1}
echo "rate: $((threads == 4 && HEARTH_SIZE == 2 ? 100 : 10 + threads))"
END
chmod +x rate
expect 0 hearth sweep -q -n 4x1,2x4 --metric 'rate: (\d+)' --higher --runs 2 --warmup 1 --keep kept -o r.json -o r.csv -- ./rate
contains out '^  1  -n 2 -x OMP_NUM_THREADS=4 +100 .* best$'
contains r.csv ',11,11,11$'
has_lines calls 6 || fail "a warm-up and two rounds made $(wc -l <calls) runs"
holds r.json <<<'assert [(r["number"], r["metrics"]) for r in d["results"]] == [(2, [100, 100]), (1, [11, 11])]'
same kept/2.2.out 'rate: 100'
holds kept/1.1.json <<<'assert len(d["ranks"]) == 4'
contains kept/commands.txt '^2: mpiexec -q -n 2 -x OMP_NUM_THREADS=4 ./rate$'
expect 0 hearth sweep -q -n 4x1,2x4 --metric rate: --runs 1 -- ./rate
contains out '^  1  -n 4 '
refuses 1 'no number' hearth sweep -n 2 --metric speed --runs 1 -- ./rate
refuses 1 'comma between digits' hearth sweep -n 1 --metric FOM --runs 1 -- echo 'FOM = 12,345.6'
refuses 1 'NaN or infinite' hearth sweep -n 1 --metric FOM --runs 1 -- echo 'FOM = nan (step 10)'

for limit in --cpu-set --cpu-list; do
    expect 0 env -u OMP_NUM_THREADS HWLOC_SYNTHETIC='package:2 core:8 pu:1' \
        hearth sweep --auto "$limit" 0-3 --runs 1 -o r.json -- true
    holds r.json <<<'assert {r["label"].split()[1] for r in d["results"]} == {"2", "4"}'
done

expect 0 env HWLOC_SYNTHETIC='package:2 numa:1 l3:2 core:2 pu:2' OMP_NUM_THREADS=1 \
    hearth sweep --auto --metric rate: --higher --runs 2 -o r.json -- ./rate "it's"
[[ $(tail -n 1 out) == "mpiexec -n 2 -x OMP_NUM_THREADS=4 ./rate 'it'\\''s'" ]] || fail "the advice is: $(<out)"
holds r.json <<'END'
labels = " | ".join(r["label"] for r in d["results"])
assert all(part in labels for part in ("-n 16 ", "=8", "slot:PE=1", "hwtcpus", "l3cache:PE=1", "interleave")), labels
assert [len(r["metrics"]) for r in d["results"]].count(2) == 1 and d["results"][1]["verdict"] == "dropped early"
END

# The third run hangs, and the signal comes then.
cat >app <<'END'
#!/bin/sh
echo $$ >>pids
[ "$(wc -l <pids)" -lt 3 ] || exec sleep 100
END
hearth sweep -n 1 -o r.json -- ./app >out 2>err &
eventually has_lines pids 3
kill -INT $!
wait $!
[[ $? == 130 ]] || fail "an interrupted sweep does not give status 130"
all_in_state '[XZ]' pids || fail "a run outlived the sweep"
contains out Interrupted
holds r.json <<<'assert d["interrupted"] and len(d["results"][0]["seconds"]) == 2 and not d["results"][0]["failures"]'

refuses 2 'after a --' hearth sweep -n 2 ./app
refuses 2 'empty value' hearth sweep --map-by core, -- true
refuses 2 'map-by' hearth sweep --mapby core -- true
refuses 2 'only options' hearth sweep ./app -- true
refuses 2 'from 1 to 1000' hearth sweep --runs 0 -- true
refuses 2 'write it like' hearth sweep --metric '(' -- true
refuses 2 'add --metric' hearth sweep --higher -- true
refuses 2 'names no format' hearth sweep -o r.txt -- true
refuses 2 'over 1000 combinations' hearth sweep -n "$(seq -s , 40)" --vary "A=$(seq -s , 40)" -- true
