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
refuses 2 'names no format' hearth sweep -o r.txt -- true
refuses 2 'over 1000 combinations' hearth sweep -n "$(seq -s , 40)" --vary "A=$(seq -s , 40)" -- true
