/* Ports. A port is a listening socket, and its name is the socket's. Callers wait in the socket's
 * queue until they are accepted.
 *
 * Another process than the opener accepts as the port's *deputy*: for the length of the call it
 * listens under a second name, which waiting callers try too. So the opener need not take part.
 *
 * Functions that return int return an error class. */
#ifndef HEARTH_RUNTIME_PORT_H
#define HEARTH_RUNTIME_PORT_H

#include "runtime/socket.h"

int port_open(char name[SOCKET_NAME_BYTES]);
int port_close(const char *name);

/* Collective over `comm`. The name and the info count at the root only, and may be NULL. */
int port_accept(const char *name, int root, struct comm *comm, struct comm **inter);
int port_connect(const char *name, const struct info *info, int root, struct comm *comm,
                 struct comm **inter);

/* For accepting without blocking: *fd is a caller that is committed to joining, or -1 if none is
 * there yet. */
int port_try_answer(const char *name, int *fd);

#endif
