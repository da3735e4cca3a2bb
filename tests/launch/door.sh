# The launcher hands the job's memory to its own user alone, also where users are not mapped.
# shellcheck disable=SC2016 # the rank's shell expands these
. "$SOURCE/tests/launch/launch.bash"

setpriv --reuid 4321 true 2>/dev/null || skip "running as another user needs root"
unshare -U true 2>/dev/null || skip "user namespaces are not allowed"

# Prints how many descriptors the door of the given job sends to the given user.
cat >ask.py <<'END'
import os, socket, struct, sys
job, version, user = sys.argv[1].split(":")[0], int(sys.argv[2]), int(sys.argv[3])
os.setuid(user)
door = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
door.connect("\0hearth-door-" + job)
try:
    door.send(struct.pack("4i", version, 2, 0, 0))  # DOOR_OPEN
    print(len(socket.recv_fds(door, 1 << 15, 1)[1]))
except (BrokenPipeError, ConnectionResetError):  # answered without reading
    print(len(socket.recv_fds(door, 1 << 15, 1)[1]))
END
version=$(sed -nE 's/.*SEGMENT_VERSION[ =]+([0-9]+).*/\1/p' "$SOURCE/src/shm/segment.h")

trap 'touch asked' EXIT
for wrapper in env 'unshare -U'; do
    rm -f job asked
    $wrapper mpiexec -n 1 --timeout 60 sh -c 'echo $HEARTH_JOB >job; until [ -e asked ]; do sleep 0.05; done' &
    eventually test -s job
    prints 1 python3 ask.py "$(<job)" "$version" 0
    prints 0 python3 ask.py "$(<job)" "$version" 4321
    touch asked
    wait $! || fail "the job failed"
done
