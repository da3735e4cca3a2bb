// The C++ bindings that MPI 3.0 removed, from the other MPI's library of them.
#include <mpi.h>

#include <cassert>

static void add(const void *left, void *inout, int count, const MPI::Datatype &type)
{
    assert(count == 1 && type == MPI::INT);
    *static_cast<int *>(inout) += *static_cast<const int *>(left);
}

#ifdef MPICH
static int deleted, error_seen;

static int copy_value(const MPI::Comm &comm, int, void *, void *in, void *out, bool &flag)
{
    *static_cast<void **>(out) = in;
    flag = comm == MPI::COMM_WORLD;
    return MPI::SUCCESS;
}

static int delete_value(MPI::Comm &, int, void *value, void *)
{
    ++*static_cast<int *>(value);
    return MPI::SUCCESS;
}

static void note_error(MPI::Comm &comm, int *code, ...)
{
    error_seen = comm == MPI::COMM_WORLD ? *code : -1;
}

static void check_callbacks()
{
    int key = MPI::Comm::Create_keyval(copy_value, delete_value, nullptr);
    MPI::COMM_WORLD.Set_attr(key, &deleted);
    MPI::Intracomm copy = MPI::COMM_WORLD.Dup();
    copy.Free();
    assert(deleted == 1);
    MPI::COMM_WORLD.Set_errhandler(MPI::Comm::Create_errhandler(note_error));
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_ROOT);
    assert(error_seen == MPI_ERR_ROOT);
}
#else
// Debian builds these bindings without exceptions, and this function of theirs then only prints.
extern "C" void ompi_mpi_cxx_throw_exception(int *code)
{
    throw MPI::Exception(*code);
}
#endif

static void check_exceptions()
{
    int caught = MPI_SUCCESS;
    MPI::COMM_WORLD.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        MPI::COMM_WORLD.Bcast(&caught, 1, MPI::INT, 9);
    } catch (MPI::Exception &exception) {
        caught = exception.Get_error_class();
    }
    assert(caught == MPI_ERR_ROOT);
    MPI::FILE_NULL.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        MPI::File::Open(MPI::COMM_WORLD, "absent", MPI::MODE_RDONLY, MPI::INFO_NULL);
    } catch (MPI::Exception &exception) {
        caught = exception.Get_error_class();
    }
    assert(caught == MPI_ERR_NO_SUCH_FILE);
    MPI::Intracomm heir = MPI::COMM_WORLD.Dup();
    try {
        heir.Send(&caught, 1, MPI::INT, 0, -9);
    } catch (MPI::Exception &exception) {
        caught = exception.Get_error_class();
    }
    assert(caught == MPI_ERR_TAG);
    heir.Barrier();
    heir.Free();
}

int main()
{
    MPI::Init();
    MPI::Op sum;
    sum.Init(add, true);
    int total = MPI::COMM_WORLD.Get_rank() + 1;
    MPI::COMM_WORLD.Allreduce(MPI::IN_PLACE, &total, 1, MPI::INT, sum);
    assert(total == 6);
#ifdef MPICH
    check_callbacks();
#endif
    check_exceptions();
    MPI::Finalize();
}
