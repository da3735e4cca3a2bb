/* Blocks that follow each other both where they are and where they go take one copy. */
#ifndef HEARTH_COLL_JOINT_COPY_H
#define HEARTH_COLL_JOINT_COPY_H

#include "p2p/payload.h"

/* Zero at the start. */
struct joint_copy {
    char *to;
    const char *from;
    int64_t bytes;
};

/* Returns the copy that is due because the block does not continue it; otherwise an empty one. */
ALWAYS_INLINE struct joint_copy joint_copy_add(struct joint_copy *joint, char *to, const char *from,
                                               int64_t bytes)
{
    struct joint_copy due = {0};
    if (to != address_plus(joint->to, joint->bytes) ||
        from != address_plus(joint->from, joint->bytes)) {
        due = *joint;
        *joint = (struct joint_copy){to, from, 0};
    }
    joint->bytes += bytes;
    return due;
}

#endif
