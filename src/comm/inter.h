/* Joining two groups in an intercommunicator, and merging one.
 *
 * Each group has a *leader*, and the two leaders have some way to talk: a *bridge*. That may be a
 * communicator, a port or the program's own socket; the rest is the same for all of them.
 *
 *     leaders swap contexts and members' names -> each tells its group -> every member finds the
 *     others' jobs -> leaders swap whether that worked -> each tells its group
 *
 * So all members of both groups succeed or fail together. Functions return an error class. */
#ifndef HEARTH_COMM_INTER_H
#define HEARTH_COMM_INTER_H

#include "object/comm.h"

struct bridge {
    /* Sends one buffer while it fills the other. */
    int (*exchange)(struct bridge *bridge, const void *send, size_t send_bytes, void *receive,
                    size_t receive_bytes);
};

/* Collective over `local`. `bridge` and `leader_error` count at the leader only: if it could not
 * set the bridge up, all members get that error, with its description. The result has `local`'s
 * error handler. */
int inter_join(struct comm *local, int leader, struct bridge *bridge, int leader_error,
               struct comm **inter);

/* The leaders talk on `peer_comm`. */
int inter_create(struct comm *local, int leader, int leader_error, struct comm *peer_comm,
                 int remote_leader, int tag, struct comm **inter);

int inter_from_groups(struct group *local, int leader, struct peer *remote_leader,
                      const char *string_tag, struct errhandler *errhandler, struct comm **inter);

int inter_merge(struct comm *inter, bool high, struct comm **merged);

#endif
