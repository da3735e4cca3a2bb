! Non-contiguous array sections as buffers. Fortran's own array assignment gives the expectation.
program sections
    use mpi_f08
    implicit none
    type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
    type(MPI_Datatype) :: alternate ! items 1, 3 and 5 of a buffer: no datatype describes that of a section
    integer, asynchronous :: a(6, 5, 4), b(6, 5, 4), row(20)
    integer :: theirs(6, 5, 4), expected(6, 5, 4), rank, size, left, right, i

    call MPI_Init()
    call MPI_Comm_rank(world, rank)
    call MPI_Comm_size(world, size)
    left = modulo(rank - 1, size)
    right = modulo(rank + 1, size)
    a = numbers(rank)
    theirs = numbers(left)
    call MPI_Type_vector(3, 1, 2, MPI_INTEGER, alternate)
    call MPI_Type_commit(alternate)

    call every_count
    call other_elements
    call derived_datatype
    call collectives
    call persistent
    call partitioned
    call window
    call window_requests
    call file
    call freed_requests
    call many_requests
    call refusals_by_owner
    call refusals

    call MPI_Type_free(alternate)
    call MPI_Finalize()
    if (rank == 0) print *, 'passed'

contains

    function numbers(owner)
        integer :: owner, numbers(6, 5, 4), j
        numbers = reshape([(1000 * owner + j, j = 1, 120)], shape(numbers))
    end function

    ! Each count ends at another place in the two sections, which differ in shape and direction.
    subroutine every_count
        type(MPI_Request) :: requests(2)
        type(MPI_Status) :: statuses(2)
        integer :: count, received, flat(36)
        do count = 0, 36
            b = -1
            call MPI_Irecv(b(6:1:-2, 2:5, 2:4), count, MPI_INTEGER, left, 0, world, requests(1))
            call MPI_Isend(a(2:5, ::2, 4:2:-1), count, MPI_INTEGER, right, 0, world, requests(2))
            call MPI_Waitall(2, requests, statuses)
            call MPI_Get_count(statuses(1), MPI_INTEGER, received)
            flat = reshape(theirs(2:5, ::2, 4:2:-1), [36])
            flat(count + 1:) = -1
            expected = -1
            expected(6:1:-2, 2:5, 2:4) = reshape(flat, [3, 4, 3])
            call check(all(b == expected) .and. received == count, 'part of a section')
        end do
        call MPI_Sendrecv_replace(b(3:2:2, :, :), 0, MPI_INTEGER, right, 0, left, 0, world, MPI_STATUS_IGNORE)
        call check(all(b == expected), 'an empty section')
    end subroutine

    subroutine other_elements
        type :: particle
            real(8) :: x, y
        end type
        character(len=3) :: words(4)
        type(particle), asynchronous :: particles(3)
        type(MPI_Request) :: request
        words = merge(['one', 'two', 'six', 'ten'], ['---', '---', '---', '---'], rank == 0)
        call MPI_Bcast(words(::2), 5, MPI_CHARACTER, 0, world)
        call check(rank == 0 .or. all(words == ['one', '---', 'si-', '---']), 'a section of strings')
        particles = particle(rank, -rank)
        call MPI_Bcast(particles(::2), 4_8, MPI_DOUBLE_PRECISION, size - 1, world)
        call check(all(particles%y == -[size - 1, rank, size - 1]), 'a section of a derived type')
        if (.not. MPI_SUBARRAYS_SUPPORTED) return
        call PMPI_Irecv(particles%y, 3, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_SELF, request)
        call MPI_Send([7d0, 8d0, 9d0], 3, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_SELF)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(particles%y == [7, 8, 9]) .and. particles(2)%x == rank, 'a component of an array')
    end subroutine

    subroutine derived_datatype
        type(MPI_Request) :: requests(2)
        logical :: done
        row = -1
        call MPI_Irecv(row(::2), 1, alternate, left, 0, world, requests(1))
        row(3) = 99 ! in the section, but not written by the receive
        call MPI_Isend(a(1, :, 1), 1, alternate, right, 0, world, requests(2))
        done = .false.
        do while (.not. done)
            call MPI_Request_get_status(requests(1), done, MPI_STATUS_IGNORE)
        end do
        call check(all(row(1:9:4) == theirs(1, ::2, 1)), 'delivery once a request is known to be complete')
        row(1) = 98
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
        call check(row(1) == 98 .and. row(3) == 99 .and. count(row == -1) == 16, 'what a receive leaves alone')
    end subroutine

    subroutine collectives
        type(MPI_Request) :: request
        integer, asynchronous :: table(2, size)
        logical :: done
        b = -1
        expected = -1
        call MPI_Iallreduce(a(1, :, :), b(4, :, :), 20, MPI_INTEGER, MPI_MAX, world, request)
        b(5, :, :) = 7
        done = .false.
        do while (.not. done)
            call MPI_Test(request, done, MPI_STATUS_IGNORE)
        end do
        expected(4, :, :) = a(1, :, :) + 1000 * (size - 1 - rank)
        expected(5, :, :) = 7
        call check(all(b == expected), 'a nonblocking reduction')

        table = -1
        table(2, rank + 1) = rank
        call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, table(2, :), 1, MPI_INTEGER, world)
        call check(all(table(2, :) == [(i, i = 0, size - 1)]) .and. all(table(1, :) == -1), 'gathering in place')
    end subroutine

    subroutine persistent
        type(MPI_Request) :: request
        integer :: round
        call MPI_Allreduce_init(row(1:5:2), row(6:2:-2), 3, MPI_INTEGER, MPI_SUM, world, MPI_INFO_NULL, request)
        do round = 1, 4
            row(1:5:2) = [1, 2, 3] * (round / 2) ! two rounds have the same result
            row(2:6:2) = -round
            call MPI_Start(request)
            call MPI_Wait(request, MPI_STATUS_IGNORE)
            call check(all(row(6:2:-2) == [1, 2, 3] * (round / 2) * size), 'a persistent reduction')
        end do
        row = 0
        call MPI_Request_free(request)
        call check(all(row == 0), 'freeing a request writes nothing')
    end subroutine

    subroutine partitioned
        type(MPI_Request) :: requests(2)
        integer :: part
        logical :: arrived
        row = -1
        b = -1
        call MPI_Psend_init(row(::5), 2, 2_8, MPI_INTEGER, right, 0, world, MPI_INFO_NULL, requests(1))
        call MPI_Precv_init(b(1, 1, :), 2, 2_8, MPI_INTEGER, left, 0, world, MPI_INFO_NULL, requests(2))
        call MPI_Startall(2, requests)
        do part = 0, 1
            row(10 * part + 1:10 * part + 6:5) = [rank, part]
            call MPI_Pready(part, requests(1))
        end do
        arrived = .false.
        do while (.not. arrived)
            call MPI_Parrived(requests(2), 1, arrived)
        end do
        call check(all(b(1, 1, 3:) == [left, 1]), 'a partition that has arrived')
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
        call check(all(b(1, 1, :) == [left, 0, left, 1]), 'all partitions')
        call MPI_Request_free(requests(1))
        call MPI_Request_free(requests(2))
    end subroutine

    subroutine window
        type(MPI_Win) :: win
        integer, asynchronous :: exposed(5)
        exposed = 1
        row = -1
        call MPI_Win_create(exposed, 20_8, 4, MPI_INFO_NULL, world, win)
        call MPI_Win_fence(0, win)
        call MPI_Accumulate(a(2, :, 3), 5, MPI_INTEGER, right, 0_8, 5, MPI_INTEGER, MPI_SUM, win)
        call MPI_Win_fence(MPI_MODE_NOSUCCEED, win)
        call check(all(exposed == theirs(2, :, 3) + 1), 'accumulating a section')
        call MPI_Barrier(world)
        call MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win)
        call MPI_Get(row(::2), 1, alternate, right, 0_8, 3, MPI_INTEGER, win)
        call MPI_Win_unlock(right, win)
        call check(all(row(1:9:4) == a(2, :3, 3) + 1) .and. count(row == -1) == 17, 'delivery at an unlock')
        call MPI_Win_free(win)
    end subroutine

    ! Each call that completes a window's operations also completes those that have a request.
    subroutine window_requests
        type(MPI_Win) :: win
        type(MPI_Request) :: requests(2)
        integer, asynchronous :: exposed(3), fetched(20), nothing(1)
        integer :: way
        exposed = a(:3, 1, 1)
        call MPI_Win_create(exposed, 12_8, 4, MPI_INFO_NULL, world, win)
        do way = 1, 6
            row = -1
            fetched = -1
            if (way == 5) then
                call MPI_Win_lock(MPI_LOCK_SHARED, left, 0, win)
            else
                call MPI_Win_lock_all(0, win)
            end if
            call MPI_Rget(row(::2), 1, alternate, left, 0_8, 3, MPI_INTEGER, win, requests(1))
            call MPI_Rget_accumulate(nothing, 0, MPI_INTEGER, fetched(::2), 1, alternate, left, 0_8, 3, MPI_INTEGER, &
                                     MPI_NO_OP, win, requests(2))
            if (way == 1) call MPI_Win_flush(left, win)
            if (way == 2) call MPI_Win_flush_all(win)
            if (way == 3) call MPI_Win_flush_local(left, win)
            if (way == 4) call MPI_Win_flush_local_all(win)
            if (way == 5) call MPI_Win_unlock(left, win)
            if (way == 6) call MPI_Win_unlock_all(win)
            call check(all(row(1:9:4) == theirs(:3, 1, 1)) .and. count(row == -1) == 17, 'MPI_Rget before its wait')
            call check(all(fetched == row), 'MPI_Rget_accumulate before its wait')
            row = 7
            call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
            call check(all(row == 7), 'the wait delivers nothing a second time')
            if (way <= 4) call MPI_Win_unlock_all(win)
        end do
        call MPI_Win_free(win)
    end subroutine

    subroutine file
        type(MPI_File) :: fh
        row = -1
        call MPI_File_open(world, 'sections.data', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                           MPI_INFO_NULL, fh)
        call MPI_File_write_at(fh, 16_8 * rank, a(3, 3, :), 4, MPI_INTEGER, MPI_STATUS_IGNORE)
        call MPI_File_read_at_all_begin(fh, 16_8 * rank, row(::2), 1, alternate)
        call MPI_File_read_at_all_end(fh, row(::2), MPI_STATUS_IGNORE)
        call check(all(row(1:9:4) == a(3, 3, :3)), 'delivery at the end of a split collective')
        call MPI_File_close(fh)
    end subroutine

    ! The send is too large to be over when its request is freed.
    subroutine freed_requests
        integer, asynchronous, save :: matrix(2, 50000), flat(30000)
        type(MPI_Request) :: request, other
        matrix(1, :) = [(i, i = 1, 50000)]
        matrix(2, :) = -1
        call MPI_Isend(matrix(1, :), 10000, alternate, right, 0, world, request)
        call MPI_Request_free(request)
        call check(request == MPI_REQUEST_NULL, 'the handle of a freed send')
        call MPI_Barrier(world)
        call MPI_Recv(flat, 30000, MPI_INTEGER, left, 0, world, MPI_STATUS_IGNORE)
        call check(all(flat == [(5 * i + 1, 5 * i + 3, 5 * i + 5, i = 0, 9999)]), 'a freed send')
        call MPI_Barrier(world)

        row = -1
        call MPI_Irecv(row(::2), 1, alternate, 0, 0, MPI_COMM_SELF, request)
        call MPI_Request_free(request)
        call MPI_Issend([1, 2, 3], 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, other)
        call MPI_Wait(other, MPI_STATUS_IGNORE)
        call check(all(row(1:9:4) == [1, 2, 3]) .and. count(row == -1) == 17, 'a freed receive')
    end subroutine

    subroutine many_requests
        integer, parameter :: many = 500
        integer, asynchronous, save :: table(many, 5)
        type(MPI_Request) :: requests(many)
        table = -1
        do i = 1, many
            call MPI_Irecv(table(i, :), 1, alternate, 0, i, MPI_COMM_SELF, requests(i))
        end do
        do i = many, 1, -1
            call MPI_Send([i, 2 * i, 3 * i], 3, MPI_INTEGER, 0, i, MPI_COMM_SELF)
            call MPI_Wait(requests(i), MPI_STATUS_IGNORE)
            call check(all(table(i, :) == [i, -1, 2 * i, -1, 3 * i]), 'one of many requests')
        end do
    end subroutine

    subroutine expect_class(code, wanted, what)
        integer :: code, wanted, class
        character(len=*) :: what
        call MPI_Error_class(code, class)
        call check(class == wanted, what)
    end subroutine

    ! An error on a communicator would still be fatal here.
    subroutine refusals_by_owner
        type(MPI_Win) :: win
        type(MPI_File) :: fh
        integer :: code
        call MPI_Win_create(b, 480_8, 4, MPI_INFO_NULL, MPI_COMM_SELF, win)
        call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN)
        call MPI_Put(row(::2), 11, MPI_INTEGER, 0, 0_8, 11, MPI_INTEGER, win, code)
        call expect_class(code, MPI_ERR_COUNT, 'a put beyond the section')
        call MPI_Win_free(win)
        call MPI_File_open(world, 'refused.data', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                           MPI_INFO_NULL, fh)
        call MPI_File_write(fh, row(::2), 11, MPI_INTEGER, MPI_STATUS_IGNORE, code)
        call expect_class(code, MPI_ERR_COUNT, 'a write beyond the section')
        call MPI_File_close(fh)
    end subroutine

    subroutine refusals
        type(MPI_Request) :: request
        type(MPI_Win) :: win
        integer :: code
        call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
        call MPI_Irecv(row(::2), 11, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, code)
        call expect_class(code, MPI_ERR_COUNT, 'a count beyond the section')
        call MPI_Irecv(row(::5), 1, alternate, 0, 0, MPI_COMM_SELF, request, code)
        call expect_class(code, MPI_ERR_COUNT, 'a datatype beyond the section')
        call MPI_Win_create(row(::2), 40_8, 4, MPI_INFO_NULL, MPI_COMM_SELF, win, code)
        call expect_class(code, MPI_ERR_BUFFER, 'a window on a section')
    end subroutine

end program
