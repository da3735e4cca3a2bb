# MPI_Abort keeps what C++ streams had buffered, whatever the program's other exit handlers do.
. "$SOURCE/tests/script.bash"

cat >last_words.cpp <<'END'
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <mpi.h>
#include <string>
#include <thread>
#include <unistd.h>

static struct application {
    std::ofstream log;
    MPI_Comm comm;
    ~application() { MPI_Comm_free(&comm); MPI_Finalize(); }
} application;

int main(int, char **argv)
{
    std::ios::sync_with_stdio(false);
    std::string handler = argv[1];
    int rank;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &application.comm);
    if (rank == 0) {
        if (handler == "exit")
            std::atexit([] { exit(0); });
        if (handler == "_exit")
            std::atexit([] { _exit(0); });
        FILE *input = fopen("silent", "r+"), *notes = fopen("notes", "w");
        std::thread([input] { fgetc(input); }).detach();
        while (handler == "reader" && ftrylockfile(input) == 0)
            funlockfile(input);
        fputs("negative depth", notes);
        if (handler == "barrier")
            std::atexit([] { MPI_Barrier(MPI_COMM_WORLD); });
        if (handler == "abort")
            std::atexit([] { MPI_Abort(MPI_COMM_WORLD, 4); });
        if (handler == "crash")
            std::atexit([] { raise(SIGSEGV); });
        if (handler == "hang")
            std::atexit([] { for (;;) pause(); });
        application.log.open("model.log");
        application.log << "negative depth\n";
        std::cout << "negative depth\n";
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    std::cout << "passed the barrier" << std::endl;
}
END
mkfifo silent
mpicxx -pthread last_words.cpp -o last_words || fail "last_words does not compile"

for handler in none barrier abort crash hang exit reader; do
    rm -f model.log notes
    expect 3 mpiexec -n 2 ./last_words $handler
    contains out 'negative depth'
    contains model.log 'negative depth'
    contains notes 'negative depth'
    lacks out passed "an exit handler's call reached another rank"
    lacks err 'hearth: rank' "an exit handler's call was reported as an error"
done
expect 3 ./last_words abort
expect 3 ./last_words exit
expect 3 mpiexec -n 2 ./last_words _exit
contains err 'aborted the job with code 3'
