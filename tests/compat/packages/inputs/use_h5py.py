import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
whole = numpy.sin(numpy.arange(1024 * 1024.0)).reshape(1024, 1024)
share = slice(1024 * world.rank // world.size, 1024 * (world.rank + 1) // world.size)

with h5py.File("data.h5", "w", driver="mpio", comm=world) as file:
    for name, options in {"plain": {}, "chunked": {"chunks": (100, 100)}}.items():
        data = file.create_dataset(name, whole.shape, "f8", **options)
        with data.collective:
            data[:, share] = whole[:, share]

with h5py.File("data.h5", "r", driver="mpio", comm=world) as file:
    assert all((data[share] == whole[share]).all() for data in file.values())
    sums = [world.reduce(abs(data[share]).sum()) for data in file.values()]

if world.rank == 0:
    print("ranks", world.size)
    print("result", *sums)
