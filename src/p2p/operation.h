/* The state of one send or receive, inside its request. */
#ifndef HEARTH_P2P_OPERATION_H
#define HEARTH_P2P_OPERATION_H

struct operation {
    void *buffer;
};

#endif
