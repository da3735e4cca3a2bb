# The command line, the environment, and the files that options name.
# shellcheck disable=SC2016 # the ranks' shells expand these
. "$SOURCE/tests/launch/launch.bash"

prints '0 0 0 3 3|1 1 1 3 3|2 2 2 3 3' mpiexec -n 3 sh -c \
    'echo $HEARTH_RANK $OMPI_COMM_WORLD_LOCAL_RANK $MPI_LOCALRANKID $HEARTH_SIZE $MPI_LOCALNRANKS'
prints '0 1|0 1' mpirun -np 2 mpiexec -n 1 sh -c 'echo $HEARTH_RANK $HEARTH_SIZE'
prints 'a|a|a' env HWLOC_SYNTHETIC='core:3 pu:2' mpiexec echo a
prints 'a|a|a' mpiexec -host localhost:2,127.0.0.1 echo a
prints 'a|a' mpiexec -ppn 2 echo a
prints 'a : b|c' mpiexec -n 1 --argc 4 echo a : b : echo c

show='echo $HEARTH_RANK $A $B $C ${PWD##*/}'
mkdir inner
prints "0 1 2 3 inner|1 1 2 ${PWD##*/}|2 1 4 5 ${PWD##*/}" env B=2 mpiexec -genv A 1 -x B -env C=3 \
    -wdir inner -n 1 sh -c "$show" : sh -c "$show" : -n=1 -x B=4 -env C 5 sh -c "$show"

printf 'echo "$1"\n' >plain # no #! line, and not on PATH
chmod +x plain
prints 'a b' mpiexec -n 1 plain 'a b'
prints 'a' mpiexec -n 1 -wdir inner ./plain a

prints 'a|a' mpiexec --oversubscribe --allow-run-as-root -host "$HOSTNAME:4" --mca btl self,vader \
    -ppn 4 -launcher fork -iface lo --map-by :OVERSUBSCRIBE -n 2 echo a
prints 'a' mpiexec --report-state-on-timeout --get-stack-traces --stream-buffering 1 -genvnone \
    --display map,bind -n 1 echo a
contains err 'rank 0'
prints '3 4' env OMPI_MCA_coll_sync_barrier_before=9 OMPI_MCA_coll_sync_barrier_after=4 \
    mpiexec --mca coll_sync_barrier_before 3 -n 1 sh -c 'echo $HEARTH_COLL_SYNC_BEFORE $HEARTH_COLL_SYNC_AFTER'

printf '\xef\xbb\xbf# mine\r\nLOCALHOST\tSlots = 2 max_slots=9\r\n\r\nlocalhost:1 # more' >hosts
prints 'a|a|a' mpiexec --hostfile hosts echo a
printf '\xef\xbb\xbf-genv A "x y"\r\n# two\r\n-N\t2 printenv \\\r\n A # why\r\n\r\n-NP 1 echo '"'#'" >config
prints '#|x y|x y' mpiexec -configfile config

printf -- '-x A=1 -x B=2\nbtl = self\n' >tune
prints '1 2 3' mpiexec --tune tune --mca mca_base_env_list 'C=3;HOME' -n 1 sh -c 'echo $A $B $C'
prints '1 3' env OMPI_MCA_mca_base_env_list='A=2;B=3' mpiexec -x A=1 -n 1 sh -c 'echo $A $B'
prints 'x:1,y gone' env A=1 BB=2 mpiexec --prepend-env 'A[:]' x --append-env 'A[,]' y --unset-env 'BB*' -n 1 \
    sh -c 'echo $A ${BB-gone}'
expect 0 mpiexec --timestamp --tag-output --report-pid pid -n 1 echo a
contains out '^\[[A-Z].* [0-9:]{8} [0-9]{4}\] \[1,0\]<stdout>: a$'
contains pid '^[0-9]+$'
expect 0 mpiexec --output-directory kept -n 2 echo a
same kept/1/rank.1/stdout a
refuses 0 'ignoring -genvlist' mpiexec -genvlist A -n 1 true
expect 0 mpiexec -q -genvlist A -n 1 true
same err ''

printf '127.0.0.1 localhost Master # worker\n192.0.2.1 worker\n' >aliases
if unshare -rm mount --bind aliases /etc/hosts 2>/dev/null; then
    with_aliases=(unshare -rm sh -c 'mount --bind aliases /etc/hosts && exec "$@"' -)
    prints 'a|a' "${with_aliases[@]}" mpiexec -host master:2 echo a
    refuses 2 'not this machine' "${with_aliases[@]}" mpiexec -host worker true
else
    leave_out "a hosts file of its own needs a mount namespace"
fi

expect 0 mpiexec --help
contains out '--map-by'
expect 0 mpiexec --version
contains out 'Hearth'

refuses 2 'did you mean --tag-output' mpiexec --tag-ouput true
refuses 2 'did you mean --tag-output' mpiexec --tag true
refuses 2 'from 1 to 16384' mpiexec -n 0 true
refuses 2 'from 1 to 16384' mpiexec -n 99999999999 true
refuses 2 'limit' mpiexec -n 9000 true : -n 9000 true
refuses 2 'N must follow' mpiexec -n
refuses 2 'no program' mpiexec -n 2
refuses 2 'no program' mpiexec -n 1 true : -n 2
refuses 2 'seconds' mpiexec --timeout nan true
refuses 2 'cannot enter' mpiexec -n 1 -wdir plain true
refuses 2 'docs/clusters.md' mpiexec -host localhost,elsewhere.invalid true
printf 'localhost\n\nlocalhost slots=many\n' >hosts
refuses 2 "hosts, line 3: 'many'" mpiexec -f hosts true
printf -- '-n 1 true\n-n 1 -wdri x true\n' >config
refuses 2 'config, line 2: .*-wdir' mpiexec -configfile config
refuses 2 'UTF-8' mpiexec -configfile /dev/zero
refuses 127 'cannot find' mpiexec -n 3 no-such-program
refuses 126 'chmod' mpiexec -n 3 ./hosts
printf '#!/bin/sh\r\ntrue\r\n' >plain
refuses 127 'interpreter' mpiexec -n 3 ./plain
has_lines err 1 || fail "a failed start is reported more than once"

refuses 2 'HEARTH_EAGER_LIMIT' mpiexec -n 3 -env HEARTH_EAGER_LIMIT much true
refuses 0 'did you mean HEARTH_EAGER_LIMIT' mpiexec -n 3 -x HEARTH_EAGER_LIMT=1 true
has_lines err 1 || fail "a misspelt setting is reported more than once"
