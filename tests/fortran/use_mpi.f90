! Each kind of argument crosses between `use mpi` and C.
module callbacks
    use mpi
    implicit none
    integer :: handled_object = 0, handled_code = 0, pair_type
    integer(MPI_ADDRESS_KIND) :: deleted = 0
contains
    subroutine add_pairs(in, inout, length, datatype)
        integer :: length, datatype, in(2, length), inout(2, length)
        call check(datatype == pair_type, 'an operator gets the Fortran handle')
        inout = inout + in
    end subroutine

    subroutine multiply(in, inout, length, datatype)
        integer :: length, datatype, in(length), inout(length)
        call check(datatype == MPI_INTEGER, 'an operator gets a predefined handle')
        inout = inout * in
    end subroutine

    subroutine note_error(object, code)
        integer :: object, code
        handled_object = object
        handled_code = code
    end subroutine

    subroutine note_deletion(comm, keyval, value, state, ierror)
        integer :: comm, keyval, ierror
        integer(MPI_ADDRESS_KIND) :: value, state
        deleted = value + state
        ierror = MPI_SUCCESS
    end subroutine
end module

program use_mpi
    use, intrinsic :: iso_c_binding
    use callbacks
    implicit none
    interface
        integer(c_int) function c_reads_attribute(comm, keyval, expected) bind(C)
            import
            integer(c_int), value :: comm, keyval
            integer(c_intptr_t), value :: expected
        end function
        integer(c_intptr_t) function c_sets_attribute(comm, keyval) bind(C)
            import
            integer(c_int), value :: comm, keyval
        end function
        integer(c_int) function c_still_has_its_pointer(comm, keyval) bind(C)
            import
            integer(c_int), value :: comm, keyval
        end function
        integer(c_int) function c_starts_receive(comm, buffer) bind(C)
            import
            integer(c_int), value :: comm
            integer(c_int) :: buffer(3)
        end function
        integer(c_int) function c_reads_status(status, tag, count) bind(C)
            import
            integer(c_int) :: status(*)
            integer(c_int), value :: tag, count
        end function
        integer(c_int) function c_knows_status_ignore(status) bind(C)
            import
            integer(c_int) :: status(*)
        end function
    end interface
    integer :: rank, size, left, right, provided, e

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, e)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
    call MPI_Comm_size(comm=MPI_COMM_WORLD, size=size, ierror=e)
    left = modulo(rank - 1, size)
    right = modulo(rank + 1, size)
    call any_buffer
    call requests
    call strings
    call topologies
    call operators
    call attributes
    call errors
    call memory
    call MPI_Finalize(e)
    if (rank == 0) print *, 'passed'

contains

    subroutine any_buffer
        real(8) :: cube(2, 2, 2)
        complex :: z
        character(len=5) :: word
        integer, volatile :: absolute
        integer :: bytes, datatype, attached(200), untouched
        integer(MPI_ADDRESS_KIND) :: address(1)
        cube = rank + 1; z = (1, 2) * (rank + 1); word = merge('first', 'other', rank == 0)
        call MPI_Bcast(cube, 8, MPI_DOUBLE_PRECISION, size - 1, MPI_COMM_WORLD, e)
        call MPI_Bcast(z, 1, MPI_COMPLEX, 0, MPI_COMM_WORLD, e)
        call PMPI_Bcast(word, 5, MPI_CHARACTER, 0, MPI_COMM_WORLD, e)
        call check(all(cube == size) .and. z == (1, 2) .and. word == 'first', 'buffers of any type and rank')
        call MPI_Sizeof(cube, bytes, e)
        call check(bytes == 8, 'size of an array element')

        absolute = rank + 10
        call MPI_Get_address(absolute, address(1), e)
        call MPI_Type_create_struct(1, [1], address, [MPI_INTEGER], datatype, e)
        call MPI_Type_commit(datatype, e)
        call MPI_Bcast(MPI_BOTTOM, 1, datatype, 0, MPI_COMM_WORLD, e)
        call MPI_F_sync_reg(absolute)
        call check(absolute == 10 .and. MPI_Aint_diff(MPI_Aint_add(address(1), 8_8), address(1)) == 8, 'MPI_BOTTOM')
        call MPI_Type_free(datatype, e)

        untouched = 77
        call MPI_Buffer_attach(attached, 800, e)
        call MPI_Buffer_detach(untouched, bytes, e)
        call check(bytes == 800 .and. untouched == 77, 'detaching a buffer')
    end subroutine

    subroutine requests
        integer, parameter :: many = 300
        integer, asynchronous :: got(many), three(3)
        integer :: handles(many), indices(many), statuses(MPI_STATUS_SIZE, many), status(MPI_STATUS_SIZE), i, n, which
        do i = 1, many
            call MPI_Irecv(got(i), 1, MPI_INTEGER, left, i, MPI_COMM_WORLD, handles(i), e)
        end do
        call MPI_Send(-2, 1, MPI_INTEGER, right, 2, MPI_COMM_WORLD, e)
        call MPI_Waitany(many, handles, which, MPI_STATUS_IGNORE, e)
        call check(which == 2 .and. handles(2) == MPI_REQUEST_NULL .and. got(2) == -2, 'an index counts from 1')
        call MPI_Barrier(MPI_COMM_WORLD, e)
        call MPI_Send(-many, 1, MPI_INTEGER, right, many, MPI_COMM_WORLD, e)
        call MPI_Waitsome(many, handles, n, indices, statuses, e)
        call check(n == 1 .and. indices(1) == many .and. statuses(MPI_TAG, 1) == many, 'indices count from 1')
        call MPI_Barrier(MPI_COMM_WORLD, e)
        do i = 1, many - 1
            if (i /= 2) call MPI_Send(-i, 1, MPI_INTEGER, right, i, MPI_COMM_WORLD, e)
        end do
        call MPI_Waitall(many, handles, MPI_STATUSES_IGNORE, e)
        call check(all(got == [(-i, i = 1, many)]) .and. all(handles == MPI_REQUEST_NULL), 'many requests')
        call check(all(MPI_STATUSES_IGNORE == 0) .and. all(MPI_STATUS_IGNORE == 0), 'sentinels are not written')
        call MPI_Waitany(many, handles, which, status, e)
        call check(which == MPI_UNDEFINED, 'an undefined index')

        handles(1) = c_starts_receive(MPI_COMM_SELF, three)
        call MPI_Send([4, 5], 2, MPI_INTEGER, 0, 9, MPI_COMM_SELF, e)
        call MPI_Wait(handles(1), status, e)
        call check(all(three(:2) == [4, 5]) .and. c_reads_status(status, 9, 2) /= 0, 'a request from C')
        call check(c_knows_status_ignore(MPI_STATUS_IGNORE) /= 0, 'MPI_F_STATUS_IGNORE')
    end subroutine

    subroutine strings
        character(len=MPI_MAX_OBJECT_NAME) :: name
        character(len=8) :: value
        integer :: info, length
        logical :: found
        call MPI_Comm_set_name(MPI_COMM_SELF, ' me   ', e)
        call MPI_Comm_get_name(MPI_COMM_SELF, name, length, e)
        call check(name == ' me' .and. length == 3, 'a name keeps its leading blank')
        call MPI_Comm_set_name(MPI_COMM_SELF, repeat('n', len(name)), e)
        call MPI_Comm_get_name(MPI_COMM_SELF, name, length, e)
        call check(name == repeat('n', len(name)), 'the longest name')

        call MPI_Info_create(info, e)
        call MPI_Info_set(info, '  key ', ' a b c d e f  ', e)
        call MPI_Info_get_nthkey(info, 0, value, e)
        call check(value == 'key', 'a key loses its blanks')
        call MPI_Info_get(info, 'key', 3, value, found, e)
        call check(found .and. value == 'a b', 'a value cut short')
        length = 0
        call MPI_Info_get_string(info, 'key', length, value, found, e)
        call check(found .and. length == 11 .and. value == 'a b', 'asking for the length')
        call MPI_Info_get_string(info, 'key', length, value, found, e)
        call check(value == 'a b c d', 'a value longer than its variable')
        call MPI_Info_get(info, 'absent', 8, value, found, e)
        call check(.not. found .and. value == 'a b c d', 'an absent key')
        call MPI_Info_free(info, e)
    end subroutine

    subroutine topologies
        integer :: grid, graph, dims(2), coords(2), sources, destinations, got(2), i
        integer :: sent(size), ones(size), places(size), types(size)
        logical :: periods(2), weighted
        call MPI_Cart_create(MPI_COMM_WORLD, 2, [size, 1], [.true., .false.], .false., grid, e)
        call MPI_Cart_get(grid, 2, dims, periods, coords, e)
        call check(periods(1) .and. .not. periods(2) .and. all(coords == [rank, 0]), 'arrays of logicals')
        call MPI_Comm_free(grid, e)

        call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [left], MPI_UNWEIGHTED, 1, [right], MPI_UNWEIGHTED, &
                                            MPI_INFO_NULL, .false., graph, e)
        call MPI_Dist_graph_neighbors_count(graph, sources, destinations, weighted, e)
        call check(.not. weighted, 'MPI_UNWEIGHTED')
        call MPI_Neighbor_alltoallw([rank, 6], [1], [0_8], [MPI_2INTEGER], got, [1], [0_8], [MPI_2INTEGER], graph, e)
        call check(all(got == [left, 6]), 'datatypes for neighbours')
        call MPI_Comm_free(graph, e)

        sent = [(100 * rank + i, i = 0, size - 1)]; ones = 1; places = [(4 * i, i = 0, size - 1)]; types = MPI_INTEGER
        call MPI_Alltoallw(MPI_IN_PLACE, [0], [0], [-7], sent, ones, places, types, MPI_COMM_WORLD, e)
        call check(all(sent == [(100 * i + rank, i = 0, size - 1)]), 'datatypes for all')
    end subroutine

    subroutine operators
        integer :: adding, multiplying, pair(2), product, i
        call MPI_Type_contiguous(2, MPI_INTEGER, pair_type, e)
        call MPI_Type_commit(pair_type, e)
        call MPI_Op_create(add_pairs, .true., adding, e)
        do i = 1, 1000 ! more than there are slots for different procedures
            call MPI_Op_create(multiply, .false., multiplying, e)
            if (i < 1000) call MPI_Op_free(multiplying, e)
        end do
        call MPI_Allreduce([1, 2], pair, 1, pair_type, adding, MPI_COMM_WORLD, e)
        call MPI_Allreduce(2, product, 1, MPI_INTEGER, multiplying, MPI_COMM_WORLD, e)
        call check(all(pair == [size, 2 * size]) .and. product == 2**size, 'operators')
        call MPI_Op_free(adding, e)
        call MPI_Op_free(multiplying, e)
        call MPI_Type_free(pair_type, e)
    end subroutine

    subroutine attributes
        integer(MPI_ADDRESS_KIND), parameter :: big = 2_8**40 + 3
        integer(MPI_ADDRESS_KIND) :: value, address
        integer :: key, comm, copy
        logical :: found
        call MPI_Comm_dup(MPI_COMM_SELF, comm, e)
        call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, key, 1000_8, e)
        call MPI_Comm_set_attr(comm, key, big, e)
        call MPI_Comm_dup(comm, copy, e)
        address = c_sets_attribute(comm, key)
        call check(deleted == big + 1000, 'the value that was replaced')
        call MPI_Comm_get_attr(copy, key, value, found, e)
        call check(found .and. value == big .and. c_reads_attribute(copy, key, big) /= 0, 'a value set in Fortran')
        call MPI_Comm_free(copy, e)
        call MPI_Comm_dup(comm, copy, e)
        call MPI_Comm_get_attr(copy, key, value, found, e)
        call check(value == address .and. c_still_has_its_pointer(copy, key) /= 0, 'a value set in C')
        call MPI_Comm_free(copy, e)
        call MPI_Comm_free(comm, e)
        call MPI_Comm_free_keyval(key, e)
    end subroutine

    subroutine errors
        character(len=MPI_MAX_ERROR_STRING) :: text
        integer :: comm, handler, code, class, length
        call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
        call MPI_Comm_create_errhandler(note_error, handler, e)
        call MPI_Comm_set_errhandler(comm, handler, e)
        call MPI_Errhandler_free(handler, e)
        call MPI_Send(rank, 1, MPI_INTEGER, size, 0, comm, code)
        call MPI_Error_class(code, class, e)
        call check(class == MPI_ERR_RANK .and. handled_object == comm .and. handled_code == code, 'an error handler')
        call MPI_Error_string(code, text, length, e)
        call check(length > 0 .and. len_trim(text) <= length .and. index(text, achar(0)) == 0, 'an error string')
        call MPI_Comm_free(comm, e)
    end subroutine

    subroutine memory
        type(c_ptr) :: pointer
        integer(MPI_ADDRESS_KIND) :: value
        integer, pointer :: numbers(:)
        integer :: win
        logical :: found
        call MPI_Win_allocate(40_8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, pointer, win, e)
        call MPI_Win_get_attr(win, MPI_WIN_BASE, value, found, e)
        call check(value == transfer(pointer, value), 'the base of a window')
        call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found, e)
        call check(value == 40, 'the size of a window')
        call MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, value, found, e)
        call check(value == 4, 'the unit of a window')
        call MPI_Win_free(win, e)
        call MPI_Alloc_mem(40_8, MPI_INFO_NULL, value, e)
        call c_f_pointer(transfer(value, pointer), numbers, [10])
        numbers = 1
        call MPI_Free_mem(numbers, e)
    end subroutine

end program
