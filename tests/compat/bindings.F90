! Sentinels, handles, callbacks and module symbols, through mpif.h, mpi or mpi_f08.
#if BINDING == 8
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

program bindings
#if BINDING == 8
    use mpi_f08
#elif BINDING == 90
    use mpi
#endif
    implicit none
#if BINDING == 77
    include 'mpif.h'
#endif
    HANDLE(MPI_Comm) :: copy
    HANDLE(MPI_Request) :: requests(2)
    HANDLE(MPI_File) :: file
    integer :: rank, ranks, total, key, length, error
    integer, asynchronous :: sent(6), received(6)
    integer(MPI_ADDRESS_KIND) :: value
    logical :: found
    character(MPI_MAX_OBJECT_NAME) :: name
#if BINDING == 8
    type(MPI_Status) :: status
    class(*), allocatable :: anything
#else
    integer :: status(MPI_STATUS_SIZE)
#endif

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call check(ranks == 3 .and. total == 6, 'MPI_IN_PLACE')

    sent = [1, 2, 3, 4, 5, 6] * (rank + 1)
    received = 0
    call MPI_Irecv(received, 6, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(sent, 6, MPI_INTEGER, mod(rank + 1, ranks), 4, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call check(received(6) == 6 * (mod(rank + 2, ranks) + 1) .and. requests(1) == MPI_REQUEST_NULL, 'requests')

    received = 0
    call MPI_Sendrecv(sent(1:6:2), 3, MPI_INTEGER, 0, 5, received(6:1:-2), 3, MPI_INTEGER, 0, 5, MPI_COMM_SELF, &
                      status, error)
    call MPI_Get_count(status, MPI_INTEGER, length, error)
    call check(length == 3 .and. all(received == [0, 5, 0, 3, 0, 1] * (rank + 1)), 'sections')

    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, error)
    call check(found .and. value >= 32767, 'MPI_TAG_UB')
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND, error)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 42_MPI_ADDRESS_KIND, error)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
    call MPI_Comm_get_attr(copy, key, value, found, error)
    call check(found .and. value == 42 .and. copy /= MPI_COMM_WORLD, 'a copied attribute')

    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, error)
    call check(name == 'MPI_COMM_SELF', 'a name')
    call MPI_File_open(copy, 'absent', MPI_MODE_RDONLY, MPI_INFO_NULL, file, error)
    call MPI_Error_class((error), key, error)
    call check(key == MPI_ERR_NO_SUCH_FILE .and. file == MPI_FILE_NULL, 'an error code')

#if BINDING != 77
    call MPI_Sizeof(1d0, length, error)
    call check(length == 8, 'MPI_Sizeof')
#endif
#if BINDING == 8
    call check(status%MPI_TAG == 5, 'a status')
    allocate(anything, source=copy)
    call check(storage_size(anything) == 32, 'a polymorphic handle')
    deallocate(anything)
    call MPI_Comm_free(copy)
#endif
    call MPI_Finalize(error)

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop what
    end subroutine
end program
