# Extensions that Hearth lacks are refused through an error handler. Those for fault tolerance have Fortran names.
. "$SOURCE/tests/script.bash"
[[ -e $BUILD/lib/hearth/libredirect.so ]] || skip "built with DROP_IN=no"

cat >refused.c <<'END'
#include <mpi.h>
#include <stdio.h>

#define CALL(name, ...)                                  \
    {                                                    \
        void name();                                     \
        int ierror = MPI_SUCCESS;                        \
        name(__VA_ARGS__, &ierror);                      \
        if (ierror != MPI_ERR_UNSUPPORTED_OPERATION)     \
            return fputs(#name " did not refuse", stderr), 1; \
    }
#define BOTH(name, ...) CALL(mpix_comm_##name##_, __VA_ARGS__) CALL(mpix_comm_##name##_f08_, __VA_ARGS__)

int main(int argc, char **argv)
{
    MPI_Comm own;
    MPI_Init(NULL, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    if (argc == 1)
        MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    int a = MPI_Comm_c2f(own), b = 0, c = 0;
    BOTH(revoke, &a)
    BOTH(failure_ack, &a)
    BOTH(agree, &a, &b)
    BOTH(failure_get_acked, &a, &b)
    BOTH(get_failed, &a, &b)
    BOTH(shrink, &a, &b)
    BOTH(ack_failed, &a, &b, &c)
    BOTH(iagree, &a, &b, &c)
    BOTH(ishrink, &a, &b, &c)
    int MPIX_Comm_agree(MPI_Comm, int *);
    return MPIX_Comm_agree(own, &b) != MPI_ERR_UNSUPPORTED_OPERATION || b || c || MPI_Finalize();
}
END
folder=$BUILD/lib/hearth/openmpi
expect 0 cc -std=gnu11 -I"$BUILD/lib/hearth/openmpi/include" refused.c "$folder"/libmpi{_mpifh,}.so.40 \
    -Wl,-rpath,"$folder" -o refused
expect 0 ./refused
expect failure ./refused fatally
contains err 'fault tolerance is a vendor'

cat >unchecked.c <<'END'
#include <mpi.h>
int MPIX_Start_progress_thread(), MPIX_Recv_enqueue();
int main(void)
{
    int value;
    MPI_Init(0, 0);
    MPIX_Start_progress_thread(0);
    MPIX_Recv_enqueue(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
END
folder=$BUILD/lib/hearth/mpich
expect 0 cc -std=gnu11 -I"$BUILD/lib/hearth/mpich/include" unchecked.c "$folder/libmpi.so.12" -Wl,-rpath,"$folder" -o unchecked
expect failure ./unchecked
contains err 'MPIX_Recv_enqueue.*does not offer'
