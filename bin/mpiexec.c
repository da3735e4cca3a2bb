#include "launch/mpiexec.h"

int main(int argc, char **argv)
{
    return mpiexec(argv + (argc > 0));
}
