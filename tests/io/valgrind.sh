# Under Valgrind, what a nonblocking read delivers counts as initialised.
. "$SOURCE/tests/script.bash"

command -v valgrind >/dev/null || skip "valgrind is not installed"
compile reader <<'EOF'
int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_File file;
    MPI_Request request;
    char *text = malloc(4);
    MPI_File_open(MPI_COMM_SELF, "input", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_iread(file, text, 4, MPI_CHAR, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("read %.4s\n", text);
    free(text);
    MPI_File_close(&file);
    return MPI_Finalize();
}
EOF
echo data >input
HEARTH_IO_URING=off timeout 60 valgrind -q --error-exitcode=9 ./reader ||
    skip "valgrind cannot run this build, even without io_uring"
expect 0 valgrind -q --error-exitcode=9 ./reader
contains out '^read data$'
