# Under Valgrind, what a nonblocking read delivers counts as initialised.
. "$SOURCE/tests/script.bash"

memcheck=(valgrind -q --error-exitcode=9)
compile probe <<<'int main(void) { return MPI_Get_version(&(int){0}, &(int){0}); }'
timeout 60 "${memcheck[@]}" ./probe || skip "valgrind is not installed, or cannot run this build"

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
for uring in off on; do
    HEARTH_IO_URING=$uring expect 0 "${memcheck[@]}" ./reader
    contains out '^read data$'
done
