# SIGKILL of a random process of a job at a random moment: see kills.py. KILLS and SEED choose the campaign.
. "$SOURCE/tests/faults/faults.bash"

[[ -e /proc/$$/task/$$/children ]] || skip "needs /proc/PID/task/TID/children"
python3 -c 'import os; os.pidfd_open(os.getpid())' 2>/dev/null || skip "needs pidfd_open"
compile_from_source victim

# With a /dev/shm of its own, the campaign cannot take another program's files for a job's.
apart=(unshare -rm sh -c 'mount -t tmpfs tmpfs /dev/shm && exec "$@"' sh)
"${apart[@]}" true 2>/dev/null || apart=()
"${apart[@]}" python3 "$SOURCE/tests/faults/kills.py" victim "${KILLS:-24}" "${SEED:-1}"
