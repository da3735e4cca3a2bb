! Buffers from each place where a compiler builds a descriptor, not all of which fill in all of it.
module origins_data
    use, intrinsic :: iso_fortran_env, only: compiler_version
    use mpi_f08
    implicit none
    type :: pair
        integer :: a, b
    end type
    type :: holder
        integer, allocatable :: numbers(:)
        type(pair), allocatable :: pairs(:)
    end type
    integer, parameter :: expected(6) = [1, 2, 3, 4, 5, 6]
    integer :: got(6)
    type(MPI_Request) :: request

contains

    subroutine dirty_the_stack(pattern)
        integer :: pattern
        integer, volatile :: junk(2000)
        junk = pattern
    end subroutine

    subroutine arrives(what)
        character(len=*) :: what
        call check(all(got == expected), what)
        got = 0
    end subroutine

    function made()
        integer, allocatable :: made(:)
        made = expected
    end function

#define SENDS(buffer, what) \
    call MPI_Allgather(buffer, 6, MPI_INTEGER, got, 6, MPI_INTEGER, MPI_COMM_SELF); \
    call arrives(what); \
    call MPI_Isend(buffer, 6, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request); \
    call MPI_Recv(got, 6, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE); \
    call MPI_Wait(request, MPI_STATUS_IGNORE); \
    call arrives(what)

    subroutine allocated_arrays
        integer, allocatable :: assigned(:), moved(:), copied(:), returned(:)
        type(holder) :: first, second, built
        assigned = expected
        SENDS(assigned, 'allocated by assignment')
        call move_alloc(assigned, moved)
        SENDS(moved, 'moved')
        allocate (copied, source=moved)
        SENDS(copied, 'allocated from a source')
        returned = made()
        SENDS(returned, 'allocated by a function')
        first%numbers = expected
        first%pairs = [pair(1, 2), pair(3, 4), pair(5, 6)]
        second = first
        SENDS(second%numbers, 'a copied component')
        SENDS(second%pairs, 'a copied component of a derived type')
        built = holder(expected, first%pairs)
        SENDS(built%numbers, 'a constructed component')
        SENDS(built%pairs, 'a constructed component of a derived type')
        call MPI_Allgather(made(), 6, MPI_INTEGER, got, 6, MPI_INTEGER, MPI_COMM_SELF)
        call arrives('a result')
        call MPI_Allgather(pack(moved, moved > 0), 6, MPI_INTEGER, got, 6, MPI_INTEGER, MPI_COMM_SELF)
        call arrives('an intrinsic result')
    end subroutine

    ! Later versions of gfortran leave too little to go by in a nonblocking call.
    subroutine allocated_by_intrinsics
        integer, allocatable :: source(:), shaped(:, :), packed(:)
        integer :: code, class
        source = [expected, -expected]
        packed = pack(source, source > 0)
        shaped = reshape(source, [2, 6], order=[2, 1])
        call MPI_Allgather(packed, 6, MPI_INTEGER, got, 6, MPI_INTEGER, MPI_COMM_SELF)
        call arrives('allocated by pack')
        call MPI_Allgather(shaped(1, :), 6, MPI_INTEGER, got, 6, MPI_INTEGER, MPI_COMM_SELF)
        call arrives('a row of an array allocated by reshape')
        if (gcc_version() <= 12) then
            SENDS(packed, 'allocated by pack')
            SENDS(shaped(1, :), 'a row of an array allocated by reshape')
            return
        end if
        call MPI_Iallgather(shaped(1, :), 6, MPI_INTEGER, got, 6, MPI_INTEGER, MPI_COMM_SELF, request, code)
        call MPI_Error_class(code, class)
        if (class == MPI_ERR_BUFFER) return
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call arrives('a row that was not refused')
    end subroutine

    integer function gcc_version()
        character(len=200) :: text
        text = compiler_version()
        gcc_version = 0
        if (index(text, 'GCC') == 1) read (text(len('GCC version ') + 1:index(text, '.') - 1), *) gcc_version
    end function

    subroutine pointers
        use, intrinsic :: iso_c_binding
        integer, target :: plain(6), wide(2, 6)
        integer, pointer :: remapped(:, :), from_c(:), row(:)
        plain = expected
        wide(2, :) = expected
        remapped(1:3, 1:2) => plain
        SENDS(remapped, 'remapped')
        call c_f_pointer(c_loc(plain), from_c, [6])
        SENDS(from_c, 'from a C pointer')
        row => wide(2, :)
        SENDS(row, 'a pointer to a row')
        associate (named => wide(2, :))
            SENDS(named, 'associated')
        end associate
        call assumed(wide(2, :), wide(2, :), plain)
    end subroutine

    subroutine assumed(shape, anything, size)
        integer :: shape(:), size(*)
        type(*) :: anything(..)
        SENDS(shape, 'assumed shape')
        SENDS(anything, 'assumed type and rank')
        SENDS(size, 'assumed size')
    end subroutine

end module

program origins
    use origins_data
    implicit none
    integer :: pattern
    call MPI_Init()
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
    do pattern = -1, 3
        call dirty_the_stack(pattern)
        call allocated_arrays
        call dirty_the_stack(pattern)
        call allocated_by_intrinsics
        call dirty_the_stack(pattern)
        call pointers
    end do
    call MPI_Finalize()
    print *, 'passed'
end program
