/* Messages among processes that are making or leaving a communicator, where no collective can
 * serve: only some members of the parent take part, or there is no parent. */
#ifndef HEARTH_COMM_SETUP_H
#define HEARTH_COMM_SETUP_H

#include "object/comm.h"

/* Some members of a communicator, and the tag that they talk under. */
struct party {
    struct comm *comm;
    const int *ranks;   /* NULL for all members, in order */
    int size, position; /* the caller's position among `ranks` */
    int tag;
};

/* All of `group`, which share no communicator yet. The tag is a hash of the members and of
 * `string_tag`, so it tells concurrent parties apart. Ends with comm_release(party.comm). */
struct party party_of_strangers(struct group *group, const char *string_tag);

/* From position 0 to all. Returns an error class. */
int party_bcast(const struct party *party, void *buffer, size_t bytes);

/* A party that spans jobs does not wait for members that have finalised or ended without it. */
int party_barrier(const struct party *party);

/* Sends to `rank` and receives from it, under TRAFFIC_SETUP. Returns an error class. */
int setup_exchange(struct comm *comm, int rank, int tag, const void *send, size_t send_bytes,
                   void *receive, size_t receive_bytes);

/* An order of disjoint groups that both see alike. */
static inline bool group_goes_first(const struct group *own, const struct group *other)
{
    return peer_name_of(own->members[0]) < peer_name_of(other->members[0]);
}

#endif
