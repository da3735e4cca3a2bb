/* Sockets, over which jobs that know nothing of each other first meet. No message travels this way.
 *
 * Ours are Unix sockets with abstract names, so they leave no file, and a name stops answering the
 * moment that its process ends. Anyone may dial such a name, so both ends check the other's user.
 */
#ifndef HEARTH_RUNTIME_SOCKET_H
#define HEARTH_RUNTIME_SOCKET_H

#include "comm/inter.h"

enum { SOCKET_NAME_BYTES = 64 };

/* These give a descriptor, or -1 with errno set, and never wait. EAGAIN means "try again". */
int socket_listen(const char *name);
/* ECONNREFUSED if nobody listens; EACCES if another user does. */
int socket_dial(const char *name);
/* Hangs up on other users. */
int socket_answer(int listener);

/* Sends one buffer while it fills the other, and keeps messages moving meanwhile. `fd` may be any
 * stream socket. Gives up when clock_now() passes `deadline`. Returns 0 or an errno value:
 * ETIMEDOUT, or ECONNRESET if the other end has left. */
int socket_exchange(int fd, const void *send_from, size_t send_bytes, void *receive_into,
                    size_t receive_bytes, int64_t deadline);

#define NO_DEADLINE INT64_MAX

/* inter_join, with `fd` as the leaders' bridge. Its failure is of class `error_class`. */
int socket_join_groups(struct comm *local, int leader, int fd, int leader_error, int error_class,
                       struct comm **inter);

#endif
