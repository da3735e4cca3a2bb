# Ranks that each have their own mount can read a file together, but not write it.
. "$SOURCE/tests/script.bash"

mkdir own
unshare -rm mount -t tmpfs none own 2>/dev/null || skip "cannot make a mount namespace"

compile reader <<'END'
int main(int argc, char **argv)
{
    MPI_File file;
    MPI_Datatype alternate;
    char text[8] = "";
    test_start();
    CHECK_ERROR(MPI_File_open(MPI_COMM_WORLD, "own/same", MPI_MODE_RDWR, MPI_INFO_NULL, &file), MPI_ERR_NOT_SAME);
    CHECK_ERROR(MPI_File_open(MPI_COMM_WORLD, "own/other", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_ERR_NOT_SAME);
    OK(MPI_File_open(MPI_COMM_WORLD, "own/same", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    MPI_Type_create_resized(MPI_CHAR, 0, 2, &alternate);
    MPI_Type_commit(&alternate);
    OK(MPI_File_set_view(file, world_rank, MPI_CHAR, alternate, "native", MPI_INFO_NULL));
    OK(MPI_File_read_all(file, text, 5, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK(strcmp(text, world_rank ? "WORLD" : "hello") == 0);
    OK(MPI_File_close(&file));
    return test_finish();
}
END

cat >contained <<'END'
mount -t tmpfs none own
echo hWeOlRlLoD >own/same
seq "$HEARTH_RANK" >own/other
exec ./reader
END
expect 0 unshare -r mpiexec -n 2 unshare -m sh -e contained
