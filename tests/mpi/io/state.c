/* Opening, sizes, pointers, views, hints and modes. */
/* ranks: 0 3 */
#include "files.h"
#include "info_check.h"

static MPI_Offset size_of(MPI_File file)
{
    MPI_Offset size;
    OK(MPI_File_get_size(file, &size));
    return size;
}

static bool hint_is(MPI_File file, const char *key, const char *wanted)
{
    MPI_Info info;
    OK(MPI_File_get_info(file, &info));
    bool has = info_has(info, key, wanted);
    MPI_Info_free(&info);
    return has;
}

static void names_and_hints(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "file_perm", "0600");
    MPI_Info_set(info, "romio_cb_read", "disable");
    MPI_Info_set(info, "striping_factor", "8");
    MPI_File file;
    int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_UNIQUE_OPEN, seen;
    OK(MPI_File_open(MPI_COMM_WORLD, "ufs:named", mode, info, &file));
    struct stat status;
    CHECK(stat("named", &status) == 0 && (status.st_mode & 0777) == 0600);
    OK(MPI_File_get_amode(file, &seen));
    CHECK_EQUAL(seen, mode);
    CHECK(MPI_File_fromint(MPI_File_toint(file)) == file);
    CHECK(hint_is(file, "filename", "ufs:named") && hint_is(file, "striping_factor", NULL));
    CHECK(hint_is(file, "romio_cb_read", "disable") &&
          hint_is(file, "collective_buffering", "true"));
    MPI_Info_set(info, "collective_buffering", "false");
    MPI_Info_set(info, "access_style", "write_once,random");
    OK(MPI_File_set_info(file, info));
    CHECK(hint_is(file, "collective_buffering", "false") &&
          hint_is(file, "access_style", "random"));
    MPI_Info_free(&info);

    MPI_Group own, world;
    OK(MPI_File_get_group(file, &own));
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_compare(own, world, &seen);
    CHECK_EQUAL(seen, MPI_IDENT);
    MPI_Group_free(&own);
    MPI_Group_free(&world);
    OK(MPI_File_close(&file));
    CHECK(file == MPI_FILE_NULL);
    if (world_rank == 0) {
        OK(MPI_File_delete("nfs:named", MPI_INFO_NULL));
        CHECK(access("named", F_OK) != 0);
    }
}

static void deleted_from_another_folder(void)
{
    MPI_File file = open_scratch("12:30");
    int here = open(".", O_RDONLY);
    CHECK(access("12:30", F_OK) == 0 && chdir("/") == 0);
    OK(MPI_File_close(&file));
    CHECK(fchdir(here) == 0 && access("12:30", F_OK) != 0);
    close(here);
}

static void sizes(void)
{
    MPI_File file = open_scratch("sizes");
    store("sizes", "abcdef", 6);
    OK(MPI_File_preallocate(file, 2));
    CHECK_EQUAL(size_of(file), 6);
    OK(MPI_File_set_size(file, 3));
    CHECK_EQUAL(size_of(file), 3);
    OK(MPI_File_preallocate(file, 5));
    CHECK(file_holds("sizes", "abc\0", 5));
    OK(MPI_File_close(&file));
}

/* From byte 10 on, the view has two ints in every 20 bytes. */
static void pointers(void)
{
    MPI_File file = open_scratch("pointers");
    MPI_Datatype pairs = spaced(2, MPI_INT, 20), etype, filetype;
    OK(MPI_File_set_size(file, 52));
    OK(MPI_File_set_view(file, 10, MPI_INT, pairs, "internal", MPI_INFO_NULL));
    MPI_Type_free(&pairs);
    OK(MPI_File_seek(file, -1, MPI_SEEK_END));
    CHECK_EQUAL(position_of(file), 4);
    OK(MPI_File_seek(file, 3, MPI_SEEK_CUR));
    CHECK_EQUAL(position_of(file), 7);
    OK(MPI_File_seek_shared(file, 0, MPI_SEEK_END));
    OK(MPI_File_seek_shared(file, -2, MPI_SEEK_CUR));
    CHECK_EQUAL(shared_position_of(file), 3);

    MPI_Offset offset;
    OK(MPI_File_get_byte_offset(file, 7, &offset));
    CHECK_EQUAL(offset, 10 + 3 * 20 + 4);
    char name[MPI_MAX_DATAREP_STRING];
    OK(MPI_File_get_view(file, &offset, &etype, &filetype, name));
    CHECK(offset == 10 && etype == MPI_INT && !strcmp(name, "internal"));
    MPI_Aint extent;
    OK(MPI_File_get_type_extent(file, filetype, &extent));
    CHECK_EQUAL(extent, 20);
    OK(MPI_File_set_view(file, 0, etype, filetype, name, MPI_INFO_NULL));
    CHECK(position_of(file) == 0 && shared_position_of(file) == 0);
    OK(MPI_Type_free(&filetype));
    OK(MPI_File_close(&file));
}

static void refused_access_leaves_the_pointers(void)
{
    MPI_File file = open_scratch("far");
    MPI_Datatype far_apart = spaced(1, MPI_INT, (MPI_Aint)1 << 62);
    int two[2] = {0};
    OK(MPI_File_set_view(file, 0, MPI_INT, far_apart, "native", MPI_INFO_NULL));
    CHECK_ERROR(MPI_File_write(file, two, 2, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK_ERROR(MPI_File_write_shared(file, two, 2, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ARG);
    CHECK(position_of(file) == 0 && shared_position_of(file) == 0);
    MPI_Type_free(&far_apart);
    OK(MPI_File_close(&file));
}

/* The small read is complete when its request is freed, and the large one most likely is not. */
static void freed_reads_are_converted(void)
{
    static unsigned char stored[MIB];
    static int small, large[MIB / sizeof(int)];
    stored[3] = 7;
    stored[MIB - 1] = 9;
    MPI_File file = open_scratch("freed");
    MPI_Request request;
    store("freed", stored, MIB);
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL));
    OK(MPI_File_iread_at(file, 0, &small, 1, MPI_INT, &request));
    OK(MPI_Request_free(&request));
    OK(MPI_File_iread_at(file, 0, large, LENGTH_OF(large), MPI_INT, &request));
    OK(MPI_Request_free(&request));
    OK(MPI_File_close(&file));
    CHECK(small == 7 && large[LENGTH_OF(large) - 1] == 9);
}

#if MPI_VERSION >= 4
static void view_keeps_large_counts(void)
{
    MPI_File file = open_scratch("large");
    MPI_Count wanted = (MPI_Count)1 << 33, count;
    MPI_Offset disp;
    MPI_Datatype given, etype, filetype;
    char name[MPI_MAX_DATAREP_STRING];
    MPI_Type_contiguous_c(wanted, MPI_BYTE, &given);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, committed(given), "native", MPI_INFO_NULL));
    OK(MPI_File_get_view(file, &disp, &etype, &filetype, name));
    OK(MPI_Type_get_contents_c(filetype, 0, 0, 1, 1, NULL, NULL, &count, &etype));
    CHECK_EQUAL(count, wanted);
    MPI_Type_free(&given);
    MPI_Type_free(&filetype);
    OK(MPI_File_close(&file));
}
#endif

static void appending(void)
{
    store("log", "old", 3);
    MPI_File file = open_on(MPI_COMM_WORLD, "log", MPI_MODE_WRONLY | MPI_MODE_APPEND);
    CHECK(position_of(file) == 3 && shared_position_of(file) == 3);
    OK(MPI_File_write_at(file, 0, "O", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));

    file = open_on(MPI_COMM_WORLD, "log", MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_SEQUENTIAL);
    OK(MPI_File_write_ordered(file, "-", world_rank == world_size - 1, MPI_CHAR,
                              MPI_STATUS_IGNORE));
    OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_CHAR, MPI_CHAR, "native",
                         MPI_INFO_NULL));
    OK(MPI_File_write_shared(file, "new", world_rank == 0 ? 3 : 0, MPI_CHAR, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    CHECK(file_holds("log", "Old-new", 7));
}

/* All ranks write and read the same scattered ints. None may see a mixture of two writes. */
static void atomic_mode(void)
{
    enum { COUNT = 200, ROUNDS = 60 };
    MPI_File file = open_scratch("atomic");
    MPI_Datatype scattered = spaced(1, MPI_INT, 5000);
    OK(MPI_File_set_view(file, 0, MPI_INT, scattered, "native", MPI_INFO_NULL));
    int is_atomic, data[COUNT];
    OK(MPI_File_get_atomicity(file, &is_atomic));
    CHECK(!is_atomic);
    OK(MPI_File_set_atomicity(file, 2 + world_rank));
    OK(MPI_File_get_atomicity(file, &is_atomic));
    CHECK_EQUAL(is_atomic, 1);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++)
            data[i] = round * world_size + world_rank;
        MPI_Request request;
        OK(MPI_File_iwrite_at(file, 0, data, COUNT, MPI_INT, &request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
        CHECK(!memcmp(data, data + 1, sizeof data - sizeof *data));
    }
    MPI_Type_free(&scattered);
    OK(MPI_File_close(&file));
}

int main(void)
{
    test_start();
    names_and_hints();
    deleted_from_another_folder();
    sizes();
    pointers();
    refused_access_leaves_the_pointers();
    freed_reads_are_converted();
#if MPI_VERSION >= 4
    view_keeps_large_counts();
#endif
    appending();
    atomic_mode();
    return test_finish();
}
