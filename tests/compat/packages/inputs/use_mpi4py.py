from array import array

from mpi4py import MPI

TERMS = 840
world = MPI.COMM_WORLD
mine = range(world.rank, TERMS, world.size)


def by_messages():
    request = world.isend(list(mine), (world.rank + 1) % world.size, tag=7)
    status = MPI.Status()
    received = world.recv(status=status)
    request.wait()
    assert (status.source, status.tag) == ((world.rank - 1) % world.size, 7)
    return world.allreduce(sum(received))


def by_own_operation():
    def add(left, inout, datatype):
        assert datatype == MPI.DOUBLE
        memoryview(inout).cast("d")[0] += memoryview(left).cast("d")[0]

    total, operation = array("d", [sum(n * n for n in mine)]), MPI.Op.Create(add, commute=True)
    world.Iallreduce(MPI.IN_PLACE, total, operation).Wait()
    operation.Free()
    return total[0]


def by_window():
    window, total = MPI.Win.Allocate(8, comm=world), array("q", [0])
    memoryview(window.tomemory()).cast("q")[0] = 0
    window.Fence()
    window.Accumulate(array("q", [sum(n ** 3 for n in mine)]), 0)
    window.Fence()
    window.Get(total, 0)
    window.Fence(MPI.MODE_NOSUCCEED)
    window.Free()
    return total[0]


def by_file():
    file = MPI.File.Open(world, "terms", MPI.MODE_CREATE | MPI.MODE_RDWR | MPI.MODE_DELETE_ON_CLOSE)
    strided = MPI.INT.Create_resized(0, 4 * world.size).Commit()
    file.Set_view(4 * world.rank, MPI.INT, strided)
    file.Write_all(array("i", mine))
    file.Sync()
    world.Barrier()
    file.Set_view(0, MPI.INT)
    terms = array("i", [0] * TERMS)
    file.Read_all(terms)
    file.Close()
    return sum(position * term for position, term in enumerate(terms))


def by_error():
    try:
        world.send(0, world.size)
    except MPI.Exception as error:
        return int(error.Get_error_class() == MPI.ERR_RANK)


results = [by_messages(), by_own_operation(), by_window(), by_file(), by_error()]
if world.rank == 0:
    print("ranks", world.size)
    print("result", *results)
