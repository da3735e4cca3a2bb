# A profile names the rank that made the others wait, and the line at which they did.
. "$SOURCE/tests/profile/profile.bash"

program=$SOURCE/tests/profile/late.c
mpicc -g -O1 "$program" -o late || fail "late does not compile"

# blames RANK CALL FUNCTION: each of the others' half seconds is the rank's fault, at the marked line.
blames() {
    local line
    line=$(line_of "$program" "at $2 ")
    expect 0 mpiexec -n 4 --profile p.json --profile - ./late "$1" "$2"
    contains out "^  Late +rank $1 kept others waiting .* in $3 at late.c:$line "
    contains out "^  Imbalance +rank $1 computes"
    holds p.json <<END
site, = (s for s in d["sites"] if s["line"] == $line)
late = site["late_ranks"][0]
assert (site["call"], late["rank"]) == ("$3", $1) and 0.5 < late["seconds"] <= site["wait_seconds"] + 1e-6, site
assert max(d["ranks"], key=lambda r: r["caused_wait_seconds"])["rank"] == $1
END
}

blames 2 second MPI_Allreduce
holds p.json <<END
reductions = [s for s in d["sites"] if s["call"] == "MPI_Allreduce"]
assert [(s["count"], s["bytes"], s["function"]) for s in reductions] == [(4, 16, "use_collectives")] * 2, reductions
assert reductions[1]["line"] == $(line_of "$program" "at first ")
END
blames 1 first MPI_Allreduce
blames 3 broadcast MPI_Bcast
blames 0 nonblocking MPI_Wait
blames 1 ring MPI_Waitall
blames 2 receiver MPI_Ssend
blames 3 end MPI_Finalize
