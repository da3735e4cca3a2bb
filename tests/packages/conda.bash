#!/usr/bin/env bash
# usage: conda.bash CHANNEL
#
# In an environment with the packages that `make conda` put in CHANNEL, conda-forge's mpi4py and h5py
# run on Hearth, and there is no other MPI. It needs micromamba.
SOURCE=$(readlink -f "$(dirname "$0")/../..") channel=$(readlink -f "$1")
. "$SOURCE/tests/script.bash"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

cat >use.py <<'END'
import h5py
from mpi4py import MPI

world = MPI.COMM_WORLD
with h5py.File("ranks.h5", "w", driver="mpio", comm=world) as file:
    file.create_dataset("ranks", (world.size,), "i")[world.rank] = world.rank + 1
with h5py.File("ranks.h5", "r", driver="mpio", comm=world) as file:
    print(MPI.Get_library_version().split()[0], world.allreduce(1), file["ranks"][:].sum(), sep=":")
END

for abi in mpich openmpi; do
    micromamba create -qy -p "$work/$abi" -c "$channel" -c conda-forge hearth-mpi mpi4py "h5py=*=mpi_${abi}_*" ||
        fail "no environment for $abi"
    bin=$work/$abi/bin
    expect 0 find "$abi" -name 'libmpi*.so*' -type f ! -path '*/hearth-mpi/*'
    lacks out . "another MPI is on disk"
    expect 0 "$bin/python" use.py
    contains out '^Hearth:1:1$'
    expect 0 "$bin/mpiexec" --timeout 50 -n 3 "$bin/python" use.py
    contains out '^Hearth:3:6$'
    expect 0 env HEARTH_CC=cc "$bin/mpicc" "$SOURCE/tests/install/project/sum.c" -o sum
    expect 0 "$bin/mpiexec" -n 3 ./sum
    contains out '^3 ranks sum to 3$'
    echo "ok      conda, in the place of $abi"
done
