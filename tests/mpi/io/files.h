/* What the file tests share. They check files with plain system calls, not with MPI. */
#ifndef TESTS_FILES_H
#define TESTS_FILES_H

#include "check.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KIB = 1024, MIB = KIB * KIB };

static inline MPI_File open_on(MPI_Comm comm, const char *name, int mode)
{
    MPI_File file;
    OK(MPI_File_open(comm, name, mode, MPI_INFO_NULL, &file));
    return file;
}

/* An empty file that goes away when it is closed. */
static inline MPI_File open_scratch(const char *name)
{
    return open_on(MPI_COMM_WORLD, name,
                   MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
}

/* Collective: rank 0 gives the file these contents. */
static inline void store(const char *name, const void *contents, size_t bytes)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        int fd = open(name, O_WRONLY | O_CREAT, 0600);
        CHECK_EQUAL(write(fd, contents, bytes), bytes);
        CHECK_EQUAL(ftruncate(fd, (off_t)bytes), 0);
        close(fd);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Collective: whether the file has exactly these contents. Only rank 0 looks. */
static inline bool file_holds(const char *name, const void *contents, size_t bytes)
{
    bool holds = true;
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        char *seen = test_allocate(bytes + 1);
        int fd = open(name, O_RDONLY);
        holds = read(fd, seen, bytes + 1) == (ssize_t)bytes && !memcmp(seen, contents, bytes);
        close(fd);
        free(seen);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return holds;
}

static inline int count_in(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline MPI_Offset position_of(MPI_File file)
{
    MPI_Offset position;
    OK(MPI_File_get_position(file, &position));
    return position;
}

static inline MPI_Offset shared_position_of(MPI_File file)
{
    MPI_Offset position;
    OK(MPI_File_get_position_shared(file, &position));
    return position;
}

static inline MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

/* `count` elements of `type`, once in every `extent` bytes. */
static inline MPI_Datatype spaced(int count, MPI_Datatype type, MPI_Aint extent)
{
    MPI_Datatype block, padded;
    MPI_Type_contiguous(count, type, &block);
    MPI_Type_create_resized(block, 0, extent, &padded);
    MPI_Type_free(&block);
    return committed(padded);
}

/* Deals the file's ints to the ranks in turn, `block` at a time. */
static inline void deal_ints(MPI_File file, int block)
{
    MPI_Aint bytes = block * (MPI_Aint)sizeof(int);
    MPI_Datatype type = spaced(block, MPI_INT, bytes * world_size);
    OK(MPI_File_set_view(file, bytes * world_rank, MPI_INT, type, "native", MPI_INFO_NULL));
    MPI_Type_free(&type);
}

#endif
