/* Sends and receives that are set up once and started many times. */
#ifndef HEARTH_P2P_PERSISTENT_H
#define HEARTH_P2P_PERSISTENT_H

#include "p2p/p2p.h"

enum persistent_kind {
    PERSISTENT_SEND,
    PERSISTENT_SYNCHRONOUS_SEND,
    PERSISTENT_BUFFERED_SEND,
    PERSISTENT_RECEIVE,
};

struct request *persistent_create(enum persistent_kind kind, const struct payload *payload,
                                  const struct route *route);

#endif
