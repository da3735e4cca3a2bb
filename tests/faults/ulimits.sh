# Under any `ulimit`, a job works, or fails with the remedy.
. "$SOURCE/tests/faults/faults.bash"
skip_if_sanitized
compile_from_source tour

sweep_jobs descriptors 'ulimit -n' "$(seq 4 13) 32" under_ulimit -n LIMIT
sweep_jobs 'file size' 'ulimit -f' "$(steps 1024 262144)" under_ulimit -f LIMIT
sweep_jobs 'address space' 'ulimit -v' "$(steps 8192 1048576)" under_ulimit -v LIMIT
sweep_jobs 'private memory' 'ulimit -d' "$(steps 4096 131072)" under_ulimit -d LIMIT
largest_stack=$(ulimit -Hs | sed s/unlimited/4000000000/)
sweep_jobs stack '' "$(steps 64 256) $largest_stack" under_ulimit -s LIMIT
sweep_jobs 'queued signals' '' 0 under_ulimit -i LIMIT
sweep_jobs 'locked memory' '' 0 under_ulimit -l LIMIT
