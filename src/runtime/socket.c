#include "runtime/socket.h"

#include "base/clock.h"
#include "base/error.h"
#include "p2p/progress.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct address {
    struct sockaddr_un un;
    socklen_t bytes;
};

/* A path that starts with a zero byte is an abstract name. */
static struct address address_of(const char *name)
{
    struct address address = {.un.sun_family = AF_UNIX};
    size_t length = strnlen(name, SOCKET_NAME_BYTES);
    memcpy(address.un.sun_path + 1, name, length);
    address.bytes = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    return address;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int give_up(int fd, int failure)
{
    close(fd);
    errno = failure;
    return -1;
}

static bool is_same_user(int fd)
{
    struct ucred other;
    socklen_t bytes = sizeof other;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &other, &bytes) == 0 && other.uid == geteuid();
}

int socket_listen(const char *name)
{
    struct address address = address_of(name);
    int fd = new_socket();
    if (fd >= 0 && (bind(fd, (struct sockaddr *)&address.un, address.bytes) != 0 ||
                    listen(fd, SOMAXCONN) != 0))
        return give_up(fd, errno);
    return fd;
}

int socket_dial(const char *name)
{
    struct address address = address_of(name);
    int fd = new_socket();
    if (fd < 0)
        return fd;
    if (connect(fd, (struct sockaddr *)&address.un, address.bytes) != 0)
        return give_up(fd, errno);
    return is_same_user(fd) ? fd : give_up(fd, EACCES);
}

int socket_answer(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && (errno == EINTR || errno == ECONNABORTED))
        errno = EAGAIN;
    return fd < 0 || is_same_user(fd) ? fd : give_up(fd, EAGAIN);
}

/* Adds what a send or recv moved to `done`. Returns 0 or an errno value. */
static int count_moved(ssize_t moved, size_t *done)
{
    if (moved > 0)
        *done += moved;
    else if (moved == 0 || errno == EPIPE)
        return ECONNRESET;
    else if (errno != EAGAIN && errno != EINTR)
        return errno;
    return 0;
}

int socket_exchange(int fd, const void *send_from, size_t send_bytes, void *receive_into,
                    size_t receive_bytes, int64_t deadline)
{
    struct wait wait = wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    for (size_t sent = 0, received = 0;; progress_wait(&wait)) {
        if (sent < send_bytes)
            TRY(count_moved(send(fd, address_plus(send_from, sent), send_bytes - sent,
                                 MSG_DONTWAIT | MSG_NOSIGNAL),
                            &sent));
        if (received < receive_bytes)
            TRY(count_moved(recv(fd, address_plus(receive_into, received), receive_bytes - received,
                                 MSG_DONTWAIT),
                            &received));
        if (sent == send_bytes && received == receive_bytes)
            return 0;
        if (clock_now() > deadline)
            return ETIMEDOUT;
    }
}

struct socket_bridge {
    struct bridge bridge;
    int fd, error_class;
};

static int exchange_over_socket(struct bridge *bridge, const void *send_from, size_t send_bytes,
                                void *receive_into, size_t receive_bytes)
{
    const struct socket_bridge *way = CONTAINER_OF(bridge, struct socket_bridge, bridge);
    int failure =
        socket_exchange(way->fd, send_from, send_bytes, receive_into, receive_bytes, NO_DEADLINE);
    if (failure)
        return fail(way->error_class, "lost the other side while connecting to it: %s",
                    strerror(failure));
    return MPI_SUCCESS;
}

int socket_join_groups(struct comm *local, int leader, int fd, int leader_error, int error_class,
                       struct comm **inter)
{
    struct socket_bridge way = {{exchange_over_socket}, fd, error_class};
    return inter_join(local, leader, &way.bridge, leader_error, inter);
}
