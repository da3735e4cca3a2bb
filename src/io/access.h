/* An access: any of the standard's reads and writes. Each function returns an error class. */
#ifndef HEARTH_IO_ACCESS_H
#define HEARTH_IO_ACCESS_H

#include "io/file.h"
#include "p2p/request.h"

/* An access's kind is a sum of these. With none of the last three, it uses the rank's own pointer.
 */
enum {
    ACCESS_READ = 0,
    ACCESS_WRITE = 1,
    ACCESS_ALL = 2, /* collective */
    ACCESS_AT = 4,  /* at an explicit offset */
    ACCESS_SHARED = 8,
    ACCESS_ORDERED = ACCESS_SHARED | ACCESS_ALL,
};

struct file_access {
    struct file *file;
    int kind;
    int64_t offset; /* in etypes */
    void *buffer;
    int64_t count;
    struct datatype *type;
    /* An error that was found in the last three. A collective access must still tell the others. */
    int refusal;
};

int file_access_run(const struct file_access *access, struct outcome *outcome);
int file_access_start(const struct file_access *access, struct request **request);

int file_access_begin_split(const struct file_access *access);
int file_access_end_split(struct file *file, int kind, struct outcome *outcome);

#endif
