# The quick form of the random programs. `make test-random` is the long one.
. "$SOURCE/tests/script.bash"

python3 "$SOURCE/tests/random/drive.py" "$BUILD"
