! Operations on copies of array sections, which C code starts, completes or frees.
program completed_by_c
    use mpi_f08
    implicit none
    interface
        subroutine c_complete(request, way) bind(C)
            integer :: request
            integer, value :: way
        end subroutine
        subroutine c_start(request) bind(C)
            integer, value :: request
        end subroutine
        subroutine c_free(request) bind(C)
            integer :: request
        end subroutine
        subroutine c_ready(request, partition) bind(C)
            integer, value :: request, partition
        end subroutine
        subroutine c_await_partition(request, partition) bind(C)
            integer, value :: request, partition
        end subroutine
        subroutine c_synchronize(win, way, target) bind(C)
            integer, value :: win, way, target
        end subroutine
        subroutine c_end_read(fh) bind(C)
            integer, value :: fh
        end subroutine
    end interface
    type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
    type(MPI_Datatype) :: triple ! spans the gaps of a row, which so is copied
    integer, asynchronous :: given(2, 6), got(2, 6), last(2, 30000), long(2, 30000)
    integer :: rank, size, left, right, i

    call MPI_Init()
    call MPI_Comm_rank(world, rank)
    call MPI_Comm_size(world, size)
    left = modulo(rank - 1, size)
    right = modulo(rank + 1, size)
    call MPI_Type_contiguous(3, MPI_INTEGER, triple)
    call MPI_Type_commit(triple)

    call requests
    call persistent
    call partitioned
    call window
    call file
    call freed_before_disconnect
    call freed_before_finalize
    if (rank == 0) print *, 'passed'

contains

    subroutine expect_row(row, what)
        integer :: row(6)
        character(len=*) :: what
        call check(all(got(1, :) == row) .and. all(got(2, :) == -1), what)
    end subroutine

    subroutine requests
        type(MPI_Request) :: request
        integer :: way
        do way = 0, 8
            given = way
            got = -1
            call MPI_Iallreduce(given(2, :), got(1, :), 6, MPI_INTEGER, MPI_SUM, world, request)
            call c_complete(request%MPI_VAL, way)
            call expect_row(spread(way * size, 1, 6), 'a request completed by C')
            got = -1
            call MPI_Wait(request, MPI_STATUS_IGNORE)
            call MPI_Ibarrier(world, request) ! likely to get the same handle
            call MPI_Wait(request, MPI_STATUS_IGNORE)
            call expect_row(spread(-1, 1, 6), 'later waits write nothing')
        end do
    end subroutine

    subroutine persistent
        type(MPI_Request) :: request
        integer :: round
        call MPI_Allreduce_init(given(2, :), got(1, :), 6, MPI_INTEGER, MPI_SUM, world, MPI_INFO_NULL, request)
        do round = 0, 7
            given = round / 2
            got = -1
            call c_start(request%MPI_VAL)
            call c_complete(request%MPI_VAL, round)
            call expect_row(spread(round / 2 * size, 1, 6), 'a request started by C')
        end do
        call c_free(request%MPI_VAL)
    end subroutine

    subroutine partitioned
        type(MPI_Request) :: send, receive
        got = -1
        given = -2
        call MPI_Psend_init(given(2, :), 2, 3_8, MPI_INTEGER, right, 0, world, MPI_INFO_NULL, send)
        call MPI_Precv_init(got(1, :), 2, 3_8, MPI_INTEGER, left, 0, world, MPI_INFO_NULL, receive)
        call c_start(send%MPI_VAL)
        call c_start(receive%MPI_VAL)
        do i = 0, 1
            given(2, 3 * i + 1:3 * i + 3) = rank + i
            call c_ready(send%MPI_VAL, i)
        end do
        call c_await_partition(receive%MPI_VAL, 1)
        call check(all(got(1, 4:) == left + 1), 'a partition that C saw arrive')
        call c_complete(send%MPI_VAL, 0)
        call c_complete(receive%MPI_VAL, 0)
        call expect_row(left + [0, 0, 0, 1, 1, 1], 'partitions that C marked ready')
        call c_free(send%MPI_VAL)
        call c_free(receive%MPI_VAL)
    end subroutine

    subroutine window
        type(MPI_Win) :: win
        type(MPI_Group) :: everyone
        integer, asynchronous :: exposed(6)
        integer :: way
        exposed = [(10 * rank + i, i = 1, 6)]
        call MPI_Comm_group(world, everyone)
        call MPI_Win_create(exposed, 24_8, 4, MPI_INFO_NULL, world, win)
        do way = 0, 7
            got = -1
            if (way == 0) call MPI_Win_fence(0, win)
            if (way == 1) call MPI_Win_post(everyone, 0, win)
            if (way == 1) call MPI_Win_start(everyone, 0, win)
            if (way == 2) call MPI_Win_lock(MPI_LOCK_SHARED, left, 0, win)
            if (way >= 3) call MPI_Win_lock_all(0, win)
            call MPI_Get(got(1, :), 2, triple, left, 0_8, 6, MPI_INTEGER, win)
            call c_synchronize(win%MPI_VAL, way, left)
            call expect_row([(10 * left + i, i = 1, 6)], 'a get completed by C')
            if (way == 1) call MPI_Win_wait(win)
            if (way >= 4) call MPI_Win_unlock_all(win)
            call MPI_Barrier(world)
        end do
        call MPI_Win_free(win)
        call MPI_Group_free(everyone)
    end subroutine

    subroutine file
        type(MPI_File) :: fh
        got = -1
        call MPI_File_open(world, 'rows.data', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                           MPI_INFO_NULL, fh)
        call MPI_File_write_at(fh, 24_8 * rank, [(rank + i, i = 1, 6)], 6, MPI_INTEGER, MPI_STATUS_IGNORE)
        call MPI_File_read_at_all_begin(fh, 24_8 * rank, got(1, :), 2, triple)
        call c_end_read(fh%MPI_VAL)
        call expect_row([(rank + i, i = 1, 6)], 'a split collective ended by C')
        call MPI_File_close(fh)
    end subroutine

    ! The messages are too large to be over when their requests are freed.
    subroutine exchange_and_free(comm, value)
        type(MPI_Comm) :: comm
        integer :: value
        type(MPI_Request) :: send, receive
        last = -1
        long(1, :) = value + rank
        call MPI_Irecv(last(1, :), 10000, triple, left, 0, comm, receive)
        call c_free(receive%MPI_VAL)
        call MPI_Barrier(comm)
        call MPI_Isend(long(1, :), 10000, triple, right, 0, comm, send)
        call c_free(send%MPI_VAL)
        call check(send == MPI_REQUEST_NULL .and. receive == MPI_REQUEST_NULL, 'handles that C freed')
    end subroutine

    subroutine freed_before_disconnect
        type(MPI_Comm) :: comm
        call MPI_Comm_dup(world, comm)
        call exchange_and_free(comm, 100)
        call MPI_Comm_disconnect(comm)
        call check(all(last(1, :) == 100 + left) .and. all(last(2, :) == -1), 'freed before a disconnect')
    end subroutine

    subroutine freed_before_finalize
        call exchange_and_free(world, 200)
        call MPI_Barrier(world) ! a receive that is still unmatched is not waited for
        call MPI_Type_free(triple)
        call MPI_Finalize()
        call check(all(last(1, :) == 200 + left) .and. all(last(2, :) == -1), 'freed before the end')
    end subroutine

end program
