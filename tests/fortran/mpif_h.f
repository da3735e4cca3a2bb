! A program in the old style: fixed form, implicit types, MPI-1 calls,
! and a profiling wrapper.
      program old
      include 'mpif.h'
      integer status(MPI_STATUS_SIZE), lengths(2), places(2), kinds(2)
      integer rank, total(1), value, pair(4), got(4)
      double precision start
      logical flag
      common /counts/ nbarriers
      external addone

      nbarriers = 0
      call MPI_INIT(ierr)
      start = MPI_WTIME()
      call MPI_COMM_RANK(MPI_COMM_WORLD, rank, ierr)
      call MPI_COMM_SIZE(MPI_COMM_WORLD, n, ierr)
      total(1) = rank + 1
      call MPI_ALLREDUCE(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM,
     &     MPI_COMM_WORLD, ierr)
      call check(total(1) .eq. n * (n + 1) / 2, 'sum in place')

      call MPI_ADDRESS(pair(1), ifirst, ierr)
      call MPI_ADDRESS(pair(4), ilast, ierr)
      lengths = 1
      kinds = MPI_INTEGER
      places = (/ 0, ilast - ifirst /)
      call MPI_TYPE_STRUCT(2, lengths, places, kinds, iends, ierr)
      call MPI_TYPE_COMMIT(iends, ierr)
      call MPI_TYPE_EXTENT(iends, iextent, ierr)
      call check(iextent .eq. 16, 'extent')
      pair = (/ rank, 7, 8, 9 /)
      got = -1
      left = mod(rank + n - 1, n)
      call MPI_SENDRECV(pair, 1, iends, mod(rank + 1, n), 5, got, 2,
     &     MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
     &     status, ierr)
      call check(all(got .eq. (/ left, 9, -1, -1 /)), 'struct')
      call check(status(MPI_SOURCE) .eq. left, 'source')
      call check(status(MPI_TAG) .eq. 5, 'tag')
      call MPI_TYPE_FREE(iends, ierr)
      call check(iends .eq. MPI_DATATYPE_NULL, 'freed handle')
      kinds(2) = MPI_UB
      call MPI_TYPE_STRUCT(2, lengths, places, kinds, iends, ierr)
      call MPI_TYPE_EXTENT(iends, iextent, ierr)
      call check(iextent .eq. 12, 'extent up to a marker')

      call MPI_ATTR_GET(MPI_COMM_WORLD, MPI_TAG_UB, value, flag, ierr)
      call check(flag .and. value .ge. 32767, 'tag bound')
      call MPI_KEYVAL_CREATE(addone, MPI_NULL_DELETE_FN, key, -3, ierr)
      call MPI_ATTR_PUT(MPI_COMM_WORLD, key, -40, ierr)
      call MPI_COMM_DUP(MPI_COMM_WORLD, icopy, ierr)
      call MPI_ATTR_GET(icopy, key, value, flag, ierr)
      call check(flag .and. value .eq. -42, 'copied attribute')
      call MPI_COMM_FREE(icopy, ierr)
      call MPI_ATTR_DELETE(MPI_COMM_WORLD, key, ierr)
      call MPI_KEYVAL_FREE(key, ierr)

      call MPI_BARRIER(MPI_COMM_WORLD, ierr)
      call check(nbarriers .eq. 1, 'profiling wrapper')
      call check(MPI_WTIME() .ge. start, 'clock')
      call check(MPI_WTICK() .lt. 1d-2, 'tick')
      call MPI_FINALIZE(ierr)
      if (rank .eq. 0) print *, 'passed'
      end

      subroutine addone(icomm, key, istate, in, iout, flag, ierr)
      logical flag
      iout = in + istate + 1
      flag = .true.
      ierr = 0
      end

      subroutine MPI_BARRIER(icomm, ierr)
      common /counts/ nbarriers
      nbarriers = nbarriers + 1
      call PMPI_BARRIER(icomm, ierr)
      end
