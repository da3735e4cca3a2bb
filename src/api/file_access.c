/* Reading and writing files. */
#include "api/arguments.h"
#include "api/status.h"
#include "io/access.h"

static struct file_access access_of(struct file *file, int kind, int64_t offset, const void *buffer,
                                    int64_t count, struct datatype *type)
{
    return (struct file_access){
        .file = file,
        .kind = kind,
        .offset = offset,
        .buffer = (void *)buffer,
        .count = count,
        .type = type,
        .refusal = check_data(&buf_names, buffer, count, type),
    };
}

static int run(struct file_access access, MPI_Status *status)
{
    struct outcome outcome;
    int error = file_access_run(&access, &outcome);
    status_fill(status, &outcome);
    return error;
}

static int start(struct file_access access, struct request **request)
{
    return file_access_start(&access, request);
}

static int begin(struct file_access access)
{
    return file_access_begin_split(&access);
}

static int end(struct file *file, int kind, const void *buffer, MPI_Status *status)
{
    (void)buffer; /* the standard passes it again only so that compilers see it change */
    struct outcome outcome;
    int error = file_access_end_split(file, kind, &outcome);
    status_fill(status, &outcome);
    return error;
}

static int api_file_read(struct file *fh, void *buf, int64_t count, struct datatype *datatype,
                         MPI_Status *status)
{
    return run(access_of(fh, ACCESS_READ, 0, buf, count, datatype), status);
}

static int api_file_read_all(struct file *fh, void *buf, int64_t count, struct datatype *datatype,
                             MPI_Status *status)
{
    return run(access_of(fh, ACCESS_READ | ACCESS_ALL, 0, buf, count, datatype), status);
}

static int api_file_read_at(struct file *fh, MPI_Offset offset, void *buf, int64_t count,
                            struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_READ | ACCESS_AT, offset, buf, count, datatype), status);
}

static int api_file_read_at_all(struct file *fh, MPI_Offset offset, void *buf, int64_t count,
                                struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_READ | ACCESS_AT | ACCESS_ALL, offset, buf, count, datatype),
               status);
}

static int api_file_read_ordered(struct file *fh, void *buf, int64_t count,
                                 struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_READ | ACCESS_ORDERED, 0, buf, count, datatype), status);
}

static int api_file_read_shared(struct file *fh, void *buf, int64_t count,
                                struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_READ | ACCESS_SHARED, 0, buf, count, datatype), status);
}

static int api_file_write(struct file *fh, const void *buf, int64_t count,
                          struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_WRITE, 0, buf, count, datatype), status);
}

static int api_file_write_all(struct file *fh, const void *buf, int64_t count,
                              struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_WRITE | ACCESS_ALL, 0, buf, count, datatype), status);
}

static int api_file_write_at(struct file *fh, MPI_Offset offset, const void *buf, int64_t count,
                             struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_WRITE | ACCESS_AT, offset, buf, count, datatype), status);
}

static int api_file_write_at_all(struct file *fh, MPI_Offset offset, const void *buf, int64_t count,
                                 struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_WRITE | ACCESS_AT | ACCESS_ALL, offset, buf, count, datatype),
               status);
}

static int api_file_write_ordered(struct file *fh, const void *buf, int64_t count,
                                  struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_WRITE | ACCESS_ORDERED, 0, buf, count, datatype), status);
}

static int api_file_write_shared(struct file *fh, const void *buf, int64_t count,
                                 struct datatype *datatype, MPI_Status *status)
{
    return run(access_of(fh, ACCESS_WRITE | ACCESS_SHARED, 0, buf, count, datatype), status);
}

static int api_file_iread(struct file *fh, void *buf, int64_t count, struct datatype *datatype,
                          struct request **request)
{
    return start(access_of(fh, ACCESS_READ, 0, buf, count, datatype), request);
}

static int api_file_iread_all(struct file *fh, void *buf, int64_t count, struct datatype *datatype,
                              struct request **request)
{
    return start(access_of(fh, ACCESS_READ | ACCESS_ALL, 0, buf, count, datatype), request);
}

static int api_file_iread_at(struct file *fh, MPI_Offset offset, void *buf, int64_t count,
                             struct datatype *datatype, struct request **request)
{
    return start(access_of(fh, ACCESS_READ | ACCESS_AT, offset, buf, count, datatype), request);
}

static int api_file_iread_at_all(struct file *fh, MPI_Offset offset, void *buf, int64_t count,
                                 struct datatype *datatype, struct request **request)
{
    return start(access_of(fh, ACCESS_READ | ACCESS_AT | ACCESS_ALL, offset, buf, count, datatype),
                 request);
}

static int api_file_iread_shared(struct file *fh, void *buf, int64_t count,
                                 struct datatype *datatype, struct request **request)
{
    return start(access_of(fh, ACCESS_READ | ACCESS_SHARED, 0, buf, count, datatype), request);
}

static int api_file_iwrite(struct file *fh, const void *buf, int64_t count,
                           struct datatype *datatype, struct request **request)
{
    return start(access_of(fh, ACCESS_WRITE, 0, buf, count, datatype), request);
}

static int api_file_iwrite_all(struct file *fh, const void *buf, int64_t count,
                               struct datatype *datatype, struct request **request)
{
    return start(access_of(fh, ACCESS_WRITE | ACCESS_ALL, 0, buf, count, datatype), request);
}

static int api_file_iwrite_at(struct file *fh, MPI_Offset offset, const void *buf, int64_t count,
                              struct datatype *datatype, struct request **request)
{
    return start(access_of(fh, ACCESS_WRITE | ACCESS_AT, offset, buf, count, datatype), request);
}

static int api_file_iwrite_at_all(struct file *fh, MPI_Offset offset, const void *buf,
                                  int64_t count, struct datatype *datatype,
                                  struct request **request)
{
    return start(access_of(fh, ACCESS_WRITE | ACCESS_AT | ACCESS_ALL, offset, buf, count, datatype),
                 request);
}

static int api_file_iwrite_shared(struct file *fh, const void *buf, int64_t count,
                                  struct datatype *datatype, struct request **request)
{
    return start(access_of(fh, ACCESS_WRITE | ACCESS_SHARED, 0, buf, count, datatype), request);
}

static int api_file_read_all_begin(struct file *fh, void *buf, int64_t count,
                                   struct datatype *datatype)
{
    return begin(access_of(fh, ACCESS_READ | ACCESS_ALL, 0, buf, count, datatype));
}

static int api_file_read_all_end(struct file *fh, void *buf, MPI_Status *status)
{
    return end(fh, ACCESS_READ | ACCESS_ALL, buf, status);
}

static int api_file_read_at_all_begin(struct file *fh, MPI_Offset offset, void *buf, int64_t count,
                                      struct datatype *datatype)
{
    return begin(access_of(fh, ACCESS_READ | ACCESS_AT | ACCESS_ALL, offset, buf, count, datatype));
}

static int api_file_read_at_all_end(struct file *fh, void *buf, MPI_Status *status)
{
    return end(fh, ACCESS_READ | ACCESS_AT | ACCESS_ALL, buf, status);
}

static int api_file_read_ordered_begin(struct file *fh, void *buf, int64_t count,
                                       struct datatype *datatype)
{
    return begin(access_of(fh, ACCESS_READ | ACCESS_ORDERED, 0, buf, count, datatype));
}

static int api_file_read_ordered_end(struct file *fh, void *buf, MPI_Status *status)
{
    return end(fh, ACCESS_READ | ACCESS_ORDERED, buf, status);
}

static int api_file_write_all_begin(struct file *fh, const void *buf, int64_t count,
                                    struct datatype *datatype)
{
    return begin(access_of(fh, ACCESS_WRITE | ACCESS_ALL, 0, buf, count, datatype));
}

static int api_file_write_all_end(struct file *fh, const void *buf, MPI_Status *status)
{
    return end(fh, ACCESS_WRITE | ACCESS_ALL, buf, status);
}

static int api_file_write_at_all_begin(struct file *fh, MPI_Offset offset, const void *buf,
                                       int64_t count, struct datatype *datatype)
{
    return begin(
        access_of(fh, ACCESS_WRITE | ACCESS_AT | ACCESS_ALL, offset, buf, count, datatype));
}

static int api_file_write_at_all_end(struct file *fh, const void *buf, MPI_Status *status)
{
    return end(fh, ACCESS_WRITE | ACCESS_AT | ACCESS_ALL, buf, status);
}

static int api_file_write_ordered_begin(struct file *fh, const void *buf, int64_t count,
                                        struct datatype *datatype)
{
    return begin(access_of(fh, ACCESS_WRITE | ACCESS_ORDERED, 0, buf, count, datatype));
}

static int api_file_write_ordered_end(struct file *fh, const void *buf, MPI_Status *status)
{
    return end(fh, ACCESS_WRITE | ACCESS_ORDERED, buf, status);
}

#include "entries/file_access.inc"
