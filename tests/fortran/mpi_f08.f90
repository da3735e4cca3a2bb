! What mpi_f08 adds: typed handles and statuses, large counts, and callbacks with interfaces.
module callbacks
    use, intrinsic :: iso_c_binding
    use mpi_f08
    implicit none
    integer :: frees = 0
contains
    subroutine keep_larger(invec, inoutvec, len, datatype)
        type(c_ptr), value :: invec, inoutvec
        integer(MPI_COUNT_KIND) :: len
        type(MPI_Datatype) :: datatype
        integer, pointer :: in(:), inout(:)
        call check(datatype == MPI_INTEGER, 'the datatype of a large operator')
        call c_f_pointer(invec, in, [len])
        call c_f_pointer(inoutvec, inout, [len])
        inout = max(in, inout)
    end subroutine

    subroutine on_query(extra_state, status, ierror)
        integer(MPI_ADDRESS_KIND) :: extra_state
        type(MPI_Status) :: status
        integer :: ierror
        status%MPI_TAG = int(extra_state)
        call MPI_Status_set_cancelled(status, .false.)
        call MPI_Status_set_elements(status, MPI_BYTE, 2_8**33, ierror)
    end subroutine

    subroutine on_free(extra_state, ierror)
        integer(MPI_ADDRESS_KIND) :: extra_state
        integer :: ierror
        frees = frees + 1
        ierror = MPI_SUCCESS
    end subroutine

    subroutine on_cancel(extra_state, complete, ierror)
        integer(MPI_ADDRESS_KIND) :: extra_state
        logical :: complete
        integer :: ierror
        ierror = MPI_SUCCESS
    end subroutine

    ! Integers are stored negated.
    subroutine write_negated(userbuf, datatype, count, filebuf, position, extra_state, ierror)
        type(c_ptr), value :: userbuf, filebuf
        type(MPI_Datatype) :: datatype
        integer :: count, ierror
        integer(MPI_OFFSET_KIND) :: position
        integer(MPI_ADDRESS_KIND) :: extra_state
        integer, pointer :: user(:), file(:)
        call c_f_pointer(userbuf, user, [position + count])
        call c_f_pointer(filebuf, file, [count])
        file = int(extra_state) * user(position + 1:)
        ierror = MPI_SUCCESS
    end subroutine

    subroutine file_extent(datatype, extent, extra_state, ierror)
        type(MPI_Datatype) :: datatype
        integer(MPI_ADDRESS_KIND) :: extent, extra_state
        integer :: ierror
        extent = 4
        ierror = MPI_SUCCESS
    end subroutine
end module

program modern
    use callbacks
    implicit none
    type(MPI_Comm) :: parent
    integer :: rank, size

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call PMPI_Comm_size(MPI_COMM_WORLD, size)
    call MPI_Comm_get_parent(parent)
    if (parent /= MPI_COMM_NULL) then
        call be_spawned
    else
        call large_counts
        call statuses
        call automatic_buffer
        call representation
        call sessions
        call spawn
        if (rank == 0) print *, 'passed'
    end if
    call MPI_Finalize()

contains

    subroutine large_counts
        integer(MPI_COUNT_KIND), parameter :: huge_count = 2_8**32 + 5
        integer(MPI_COUNT_KIND) :: bytes, integers, addresses, counts, types, contents(1)
        integer(MPI_ADDRESS_KIND) :: no_addresses(1)
        integer :: small, combiner, no_integers(1), values(2), gathered(size), i
        type(MPI_Datatype) :: big, parts(1)
        type(MPI_Op) :: op
        call MPI_Type_contiguous(huge_count, MPI_REAL, big)
        call MPI_Type_size(big, bytes)
        call MPI_Type_size(big, small)
        call check(bytes == 4 * huge_count .and. small == MPI_UNDEFINED, 'a large size')
        call MPI_Type_get_envelope(big, integers, addresses, counts, types, combiner)
        call MPI_Type_get_contents(big, integers, addresses, counts, types, no_integers, no_addresses, contents, parts)
        call check(contents(1) == huge_count .and. parts(1) == MPI_REAL, 'large contents')
        call MPI_Type_free(big)

        call MPI_Op_create_c(keep_larger, .true., op)
        values = [rank, -rank]
        call MPI_Allreduce(MPI_IN_PLACE, values, 2_8, MPI_INTEGER, op, MPI_COMM_WORLD)
        call check(all(values == [size - 1, 0]), 'a large operator')
        call MPI_Op_free(op)
        call MPI_Allgatherv(rank, 1_8, MPI_INTEGER, gathered, [(1_8, i = 1, size)], [(int(size - i, 8), i = 1, size)], &
                            MPI_INTEGER, MPI_COMM_WORLD)
        call check(all(gathered == [(size - i, i = 1, size)]), 'arrays of large counts')
    end subroutine

    subroutine statuses
        integer(MPI_ADDRESS_KIND) :: state
        integer(MPI_COUNT_KIND) :: bytes
        integer :: old_status(MPI_STATUS_SIZE)
        type(MPI_Request) :: requests(2)
        type(MPI_Status) :: results(2), copy
        state = 31
        requests(1) = MPI_REQUEST_NULL
        call MPI_Grequest_start(on_query, on_free, on_cancel, state, requests(2))
        call MPI_Grequest_complete(requests(2))
        call MPI_Waitall(2, requests, results)
        call MPI_Status_f082f(results(2), old_status)
        call MPI_Status_f2f08(old_status, copy)
        call MPI_Get_count(copy, MPI_BYTE, bytes)
        call check(old_status(MPI_TAG) == 31 .and. bytes == 2_8**33 .and. frees == 1, 'a generalized request')
        call check(all(requests == MPI_REQUEST_NULL), 'comparing arrays of handles')
    end subroutine

    subroutine automatic_buffer
        type(c_ptr) :: address
        integer(MPI_ADDRESS_KIND) :: automatic
        integer :: bytes, got
        call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
        call MPI_Bsend(12, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
        call MPI_Recv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
        call MPI_Buffer_detach(address, bytes)
        call MPI_Get_address(MPI_BUFFER_AUTOMATIC, automatic)
        call check(got == 12 .and. transfer(address, automatic) == automatic, 'MPI_BUFFER_AUTOMATIC')
    end subroutine

    subroutine representation
        type(MPI_File) :: file
        integer :: got(3)
        call MPI_Register_datarep('negated ', MPI_CONVERSION_FN_NULL, write_negated, file_extent, -1_8)
        call MPI_File_open(MPI_COMM_WORLD, 'numbers  ', MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                           MPI_INFO_NULL, file)
        call MPI_File_set_view(file, 12_8 * rank, MPI_INTEGER, MPI_INTEGER, 'negated', MPI_INFO_NULL)
        call MPI_File_write_at(file, 0_8, [1, 2, rank], 3, MPI_INTEGER, MPI_STATUS_IGNORE)
        call MPI_File_read_at(file, 0_8, got, 3, MPI_INTEGER, MPI_STATUS_IGNORE)
        call check(all(got == -[1, 2, rank]), 'a data representation')
        call MPI_File_close(file)
    end subroutine

    subroutine sessions
        type(MPI_Session) :: session
        character(len=MPI_MAX_PSET_NAME_LEN) :: name
        integer :: length
        call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session)
        length = 0
        call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name)
        call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name)
        call check(name(:6) == 'mpi://' .and. len_trim(name) == length, 'the name of a process set')
        length = 3
        call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name)
        call check(name == 'mpi' .and. length > 6, 'the whole length of a name that was cut')
        call MPI_Session_finalize(session)
    end subroutine

    ! Each child answers with its arguments, joined by slashes.
    subroutine be_spawned
        character(len=20) :: joined, argument
        integer :: i
        joined = ''
        do i = 1, command_argument_count()
            call get_command_argument(i, argument)
            joined = trim(joined) // '/' // argument
        end do
        call MPI_Send(joined, 20, MPI_CHARACTER, 0, 0, parent)
        call MPI_Comm_disconnect(parent)
    end subroutine

    subroutine expect_answers(children, expected)
        type(MPI_Comm) :: children
        character(len=*) :: expected(:)
        character(len=20) :: answer
        integer :: i
        do i = 1, merge(ubound(expected, 1), 0, rank == 0)
            call MPI_Recv(answer, 20, MPI_CHARACTER, i - 1, 0, children, MPI_STATUS_IGNORE)
            call check(answer == expected(i), 'the arguments of a spawned program: ' // answer)
        end do
        call MPI_Comm_disconnect(children)
    end subroutine

    subroutine spawn
        character(len=1000) :: self
        character(len=6) :: arguments(2, 3)
        type(MPI_Comm) :: children
        call get_command_argument(0, self)
        arguments(1, :) = [' a b  ', 'c     ', '      ']
        arguments(2, :) = ['d     ', '      ', 'unused']
        call MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE)
        call expect_answers(children, [' '])
        call MPI_Comm_spawn_multiple(2, [self, self], arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, &
                                     MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE)
        call expect_answers(children, ['/a b/c', '/d    '])
    end subroutine

end program
