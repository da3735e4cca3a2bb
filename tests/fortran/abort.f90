! Writes its last words to a file and to its output, and then ends the job as its argument says.
program last_words
    use mpi
    implicit none
    character(len=16) :: way
    integer :: rank, code, ignored
    call get_command_argument(1, way)
    call MPI_Init_thread(MPI_THREAD_MULTIPLE, ignored, code)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
    if (rank == 0) then
        open (17, file='model.log', status='replace')
        write (17, *) 'negative depth'
        write (*, *) 'negative depth'
        select case (way)
        case ('abort')
            ignored = give_up()
        case ('error')
            call MPI_Send(rank, 1, MPI_INTEGER, 99, 0, MPI_COMM_WORLD, code)
        case ('in-print')
            write (*, *) 'depth is', give_up()
        case ('in-write')
            write (17, *) 'depth is', give_up()
        case ('threads')
            call beside_threads
        end select
    end if
    call MPI_Barrier(MPI_COMM_WORLD, code)
    call MPI_Finalize(code)

contains

    integer function give_up()
        call MPI_Abort(MPI_COMM_WORLD, 3, give_up)
    end function

    subroutine let_others_start
        double precision :: began
        began = MPI_Wtime()
        do while (MPI_Wtime() < began + 0.1)
        end do
    end subroutine

    ! One thread waits for input that never comes, one keeps writing, and two abort.
    subroutine beside_threads
        open (11, file='silent', action='read')
        open (12, file='busy.log', status='replace')
        !$omp parallel sections num_threads(4)
        read (11, *) ignored
        !$omp section
        do
            write (12, *) 'busy'
        end do
        !$omp section
        call let_others_start
        ignored = give_up()
        !$omp section
        call let_others_start
        ignored = give_up()
        !$omp end parallel sections
    end subroutine

end program
