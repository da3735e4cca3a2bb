/* Splitting by hardware or by process set: each member works out a colour for comm_split. */
#ifndef HEARTH_COMM_SPLIT_TYPE_H
#define HEARTH_COMM_SPLIT_TYPE_H

#include "object/comm.h"

/* Like comm_split. An unguided split writes the kind of hardware that it used into `info`. */
int comm_split_by_type(struct comm *comm, int split_type, int key, struct info *info,
                       struct comm **part);

/* A key for each kind of hardware, which is true if the caller is bound within one instance. */
struct info *split_type_describe_hardware(void);

#endif
