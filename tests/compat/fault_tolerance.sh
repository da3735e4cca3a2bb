# Each extension for fault tolerance has Fortran names, which refuse it through the last argument.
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

int main(void)
{
    int a = 0, b = 0, c = 0;
    BOTH(revoke, &a)
    BOTH(failure_ack, &a)
    BOTH(agree, &a, &b)
    BOTH(failure_get_acked, &a, &b)
    BOTH(get_failed, &a, &b)
    BOTH(shrink, &a, &b)
    BOTH(ack_failed, &a, &b, &c)
    BOTH(iagree, &a, &b, &c)
    BOTH(ishrink, &a, &b, &c)
    return a || b || c;
}
END
folder=$BUILD/lib/hearth/openmpi
expect 0 cc -std=gnu11 -I"$BUILD/gen/compat/openmpi" refused.c "$folder/libmpi_mpifh.so.40" -Wl,-rpath,"$folder" -o refused
expect 0 ./refused
