# The library's warnings quote the user's text, but not its control characters.
. "$SOURCE/tests/script.bash"

expect 0 env $'HEARTH_\e[2JX=1' mpiexec -n 1 true
contains err 'HEARTH_\?\[2JX is not a setting'
