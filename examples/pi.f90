! Integrates 4 / (1 + x^2) from 0 to 1, which is pi. Each rank takes every size-th strip.
!
!     mpifort pi.f90 -o pi && mpiexec -n 4 ./pi
program pi
    use, intrinsic :: iso_fortran_env, only: real64
    use mpi_f08
    implicit none
    integer, parameter :: strips = 10000000
    real(real64) :: area, x
    integer :: rank, size, strip

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, size)

    area = 0
    do strip = rank, strips - 1, size
        x = (strip + 0.5_real64) / strips
        area = area + 4 / (1 + x**2) / strips
    end do
    call MPI_Allreduce(MPI_IN_PLACE, area, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD)

    if (abs(area - acos(-1.0_real64)) > 1e-9_real64) error stop 'the sum is not pi'
    if (rank == 0) print '(a, f10.8, a, i0, a)', 'pi is ', area, ' on ', size, ' ranks'
    call MPI_Finalize()
end program
