! An optimizer must not keep a buffer's old value across the call that completes its operation.
program optimized
    use mpi_f08
    implicit none
    call MPI_Init()
    call receive_scalar
    call receive_array
    call restart_send
    call undeclared
    call MPI_Finalize()
    print *, 'passed'

contains

    subroutine receive_scalar
        integer, asynchronous :: number
        type(MPI_Request) :: request
        call MPI_Recv_init(number, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
        number = -1
        call MPI_Start(request)
        call MPI_Send(7, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(number == 7, 'a scalar after its wait')
        call MPI_Request_free(request)
    end subroutine

    subroutine receive_array
        integer, asynchronous :: numbers(3)
        integer :: before
        type(MPI_Request) :: request
        numbers = -1
        call MPI_Irecv(numbers, 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
        before = numbers(3)
        call MPI_Send([7, 8], 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(numbers == [7, 8, before]), 'an array after its wait')
    end subroutine

    subroutine restart_send
        integer, asynchronous :: numbers(2)
        integer :: received(2), round
        type(MPI_Request) :: request
        call MPI_Send_init(numbers, 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
        do round = 1, 3
            numbers = round
            call MPI_Start(request)
            call MPI_Recv(received, 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
            call MPI_Wait(request, MPI_STATUS_IGNORE)
            call check(all(received == round), 'a buffer that only MPI reads')
        end do
        call MPI_Request_free(request)
    end subroutine

end program

! Older programs never say ASYNCHRONOUS.
subroutine undeclared
    use mpi
    implicit none
    integer :: number, request, code
    call MPI_Recv_init(number, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, code)
    number = -1
    call MPI_Start(request, code)
    call MPI_Send(7, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, code)
    call MPI_Wait(request, MPI_STATUS_IGNORE, code)
    call check(number == 7, 'a buffer under `use mpi`')
    call MPI_Request_free(request, code)
end subroutine
