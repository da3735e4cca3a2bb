! Polymorphic buffers, which gfortran describes wrongly. Each call is right or, where `may_refuse`
! allows, is refused and writes nothing.
program classes
    use mpi_f08
    implicit none
    type :: point
        integer :: x, y
    end type
    type, extends(point) :: marked
        integer :: marks(3)
    end type
    type(MPI_Comm), parameter :: self = MPI_COMM_SELF
    integer, parameter :: blocking = 1, nonblocking = 2, collective = 3
    integer, asynchronous :: numbers(12), table(3, 4), source(30), code
    integer :: way, i
    character(len=4), asynchronous :: words(4)
    type(marked), asynchronous, target :: many(6)
    type(point), pointer :: points(:)
    type(MPI_Datatype) :: whole, part
    type(MPI_Request) :: request

    call MPI_Init()
    call MPI_Comm_set_errhandler(self, MPI_ERRORS_RETURN)
    call MPI_Type_contiguous(5, MPI_INTEGER, whole)
    call MPI_Type_commit(whole)
    call MPI_Type_contiguous(2, MPI_INTEGER, part)
    call MPI_Type_commit(part)
    source = [(i, i = 1, 30)]

    do way = blocking, collective
        numbers = 0
        call fill(numbers, 12, MPI_INTEGER)
        call check(code == 0 .and. all(numbers == source(:12)), 'a class(*) array')
        numbers = 0
        call fill(numbers, 48, MPI_BYTE)
        call check(code == 0 .and. all(numbers == source(:12)), 'a class(*) array as bytes')
        numbers = 0
        call fill(numbers, 5, MPI_INTEGER)
        call check(code == 0 .and. all(numbers(:5) == source(:5)) .and. all(numbers(6:) == 0), 'part of one')
        numbers = 0
        call fill(numbers(::2), 6, MPI_INTEGER)
        call judge(all(numbers(::2) == source(:6)) .and. all(numbers(2::2) == 0), all(numbers == 0), &
                   way == nonblocking, 'a strided class(*) array')
        table = 0
        call fill_table(table)
        call check(code == 0 .and. all(table == reshape(source, [3, 4])), 'a class(*) matrix')
        words = ''
        call fill(words, 16, MPI_BYTE)
        call check(code == 0 .and. all(transfer(words, [0]) == source(:4)), 'class(*) strings')
        words = ''
        call fill(words(::2), 8, MPI_BYTE)
        call judge(all(transfer(words(::2), [0]) == source(:2)) .and. all(words(2::2) == ''), all(words == ''), &
                   .true., 'strided class(*) strings')
        numbers = 0
        call fill_scalar(numbers(2))
        call judge(numbers(2) == 1 .and. sum(numbers) == 1, all(numbers == 0), way == nonblocking, 'a class(*) scalar')
    end do

    many = marked(0, 0, 0)
    call fill_points(many, 2, whole)
    call check(code == 0 .and. all(transfer(many, [0]) == merge(source, 0, source <= 10)), 'an extended type')
    many = marked(0, 0, 0)
    call fill_points(many, 120, MPI_BYTE)
    call check(code == 0 .and. all(transfer(many, [0]) == source), 'an extended type as bytes')
    many = marked(0, 0, 0)
    call fill_points(many, 3, MPI_INTEGER)
    call judge(all(transfer(many, [0]) == merge(source, 0, source <= 3)), all(transfer(many, [0]) == 0), .true., &
               'part of an extended type')

    many = marked(0, 0, 0)
    points => many%point
    call MPI_Sendrecv(source, 12, MPI_INTEGER, 0, 0, points, 6, part, 0, 0, self, MPI_STATUS_IGNORE)
    call check(all(many%y == source(2:12:2)) .and. all(many%marks(1) == 0), 'a pointer to the parent components')

    call MPI_Finalize()
    print *, 'passed'

contains

    subroutine judge(is_right, is_untouched, may_refuse, what)
        logical :: is_right, is_untouched, may_refuse
        character(len=*) :: what
        integer :: class
        call MPI_Error_class(code, class)
        call check(merge(is_right, may_refuse .and. is_untouched .and. class == MPI_ERR_BUFFER, code == 0), what)
    end subroutine

    subroutine feed(count, datatype)
        integer :: count
        type(MPI_Datatype) :: datatype
        if (code /= 0) return
        call MPI_Send(source, count, datatype, 0, 0, self)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
    end subroutine

    subroutine fill(array, count, datatype)
        class(*), asynchronous :: array(:)
        integer :: count
        type(MPI_Datatype) :: datatype
        if (way == blocking) then
            call MPI_Sendrecv(source, count, datatype, 0, 0, array, count, datatype, 0, 0, self, MPI_STATUS_IGNORE, code)
        else if (way == collective) then
            call MPI_Allgather(source, count, datatype, array, count, datatype, self, code)
        else
            call MPI_Irecv(array, count, datatype, 0, 0, self, request, code)
            call feed(count, datatype)
        end if
    end subroutine

    subroutine fill_table(array)
        class(*), asynchronous :: array(:, :)
        if (way == nonblocking) then
            call MPI_Irecv(array, 12, MPI_INTEGER, 0, 0, self, request, code)
            call feed(12, MPI_INTEGER)
        else
            call MPI_Allgather(source, 12, MPI_INTEGER, array, 12, MPI_INTEGER, self, code)
        end if
    end subroutine

    subroutine fill_scalar(scalar)
        class(*), asynchronous :: scalar
        if (way == nonblocking) then
            call MPI_Irecv(scalar, 1, MPI_INTEGER, 0, 0, self, request, code)
            call feed(1, MPI_INTEGER)
        else
            call MPI_Allgather(source, 1, MPI_INTEGER, scalar, 1, MPI_INTEGER, self, code)
        end if
    end subroutine

    subroutine fill_points(array, count, datatype)
        class(point) :: array(:)
        integer :: count
        type(MPI_Datatype) :: datatype
        call MPI_Allgather(source, count, datatype, array, count, datatype, self, code)
    end subroutine

end program
