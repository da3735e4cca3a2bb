/* An open file. */
#ifndef HEARTH_IO_FILE_H
#define HEARTH_IO_FILE_H

#include "object/comm.h"

struct file {
    struct object object;
    struct comm *comm; /* a private duplicate */
};

#endif
