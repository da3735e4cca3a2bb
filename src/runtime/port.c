#include "runtime/port.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "object/info.h"
#include "p2p/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define PORT_PREFIX "hearth-port-"
#define DEPUTY_SUFFIX "-deputy"

struct port {
    char name[SOCKET_NAME_BYTES];
    int listener;
    struct port *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct port *ports;

/* The link that points to the port, or the last one, which is NULL. */
static struct port **find_port(const char *name)
{
    struct port **link = &ports;
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

static void remove_port(struct port **link)
{
    struct port *port = *link;
    *link = port->next;
    shutdown(port->listener, SHUT_RDWR); /* a forked child may hold a copy */
    close(port->listener);
    free(port);
}

static void close_all_ports(void)
{
    pthread_mutex_lock(&lock);
    while (ports)
        remove_port(&ports);
    pthread_mutex_unlock(&lock);
}

int port_open(char name[SOCKET_NAME_BYTES])
{
    struct port port;
    snprintf(port.name, sizeof port.name, PORT_PREFIX "%" PRIx64 "-%" PRIx64, own_job->header->id,
             job_unique_number(own_job));
    port.listener = socket_listen(port.name);
    if (port.listener < 0)
        return fail(MPI_ERR_OTHER, "cannot open a port: %s; check `ulimit -n`", strerror(errno));
    memcpy(name, port.name, strlen(port.name) + 1);
    pthread_mutex_lock(&lock);
    port.next = ports;
    ports = memory_copy(&port, sizeof port);
    pthread_mutex_unlock(&lock);
    cleanup_add(close_all_ports);
    return MPI_SUCCESS;
}

/* Only names of this form are ever dialled, so a bad one cannot reach another program's socket. */
static int check_port_name(const char *name)
{
    size_t prefix = strlen(PORT_PREFIX);
    if (!name)
        return fail(MPI_ERR_PORT, "port_name is a null pointer; the root must pass a name");
    if (strlen(name) + strlen(DEPUTY_SUFFIX) >= SOCKET_NAME_BYTES ||
        strncmp(name, PORT_PREFIX, prefix) != 0 ||
        name[prefix + strspn(name + prefix, "0123456789abcdef-")] != '\0')
        return fail(MPI_ERR_PORT,
                    "'%.100s' is not a port name; pass one from MPI_Open_port, with nothing added",
                    name);
    return MPI_SUCCESS;
}

static void name_deputy(const char *port, char name[SOCKET_NAME_BYTES])
{
    stpcpy(stpcpy(name, port), DEPUTY_SUFFIX);
}

/* `failure` is an errno value from dialling the port. */
static int unreachable_port(const char *name, int failure)
{
    switch (failure) {
    case ETIMEDOUT:
        return fail(MPI_ERR_PORT,
                    "port %s did not accept in time; to wait longer, set the info key timeout or "
                    "HEARTH_CONNECT_TIMEOUT",
                    name);
    case EACCES:
        return fail(MPI_ERR_PORT, "port %s is another user's; run both jobs as one user", name);
    case ECONNREFUSED:
    case ECONNRESET:
        return fail(MPI_ERR_PORT, "port %s is not open; it was closed, or its process has ended",
                    name);
    default:
        return fail(MPI_ERR_PORT, "cannot reach port %s: %s%s", name, strerror(failure),
                    error_remedy(failure));
    }
}

static int not_open_here(const char *name)
{
    return fail(
        MPI_ERR_PORT,
        "this process has no open port '%.100s'; pass a name that it got from MPI_Open_port", name);
}

int port_close(const char *name)
{
    pthread_mutex_lock(&lock);
    struct port **link = find_port(name);
    bool is_open = *link != NULL;
    if (is_open)
        remove_port(link);
    pthread_mutex_unlock(&lock);
    return is_open ? MPI_SUCCESS : not_open_here(name);
}

/* A caller may time out at any moment until it is answered. So the acceptor sends a byte, and the
 * caller commits itself by sending it back. */
static bool caller_commits(int fd)
{
    char byte = '?';
    return socket_exchange(fd, &byte, 1, &byte, 1, NO_DEADLINE) == 0;
}

/* *fd is what socket_answer gave, and `failure` its errno. */
static int greet(int *fd, int failure)
{
    if (*fd < 0 && failure != EAGAIN)
        return fail(MPI_ERR_OTHER, "cannot accept a connection: %s; check `ulimit -n`",
                    strerror(failure));
    if (*fd >= 0 && !caller_commits(*fd)) {
        close(*fd);
        *fd = -1;
    }
    return MPI_SUCCESS;
}

int port_try_answer(const char *name, int *fd)
{
    pthread_mutex_lock(&lock);
    const struct port *port = *find_port(name);
    *fd = port ? socket_answer(port->listener) : -1;
    int failure = errno;
    pthread_mutex_unlock(&lock);
    return port ? greet(fd, failure) : not_open_here(name);
}

static bool is_open_here(const char *name)
{
    pthread_mutex_lock(&lock);
    bool is_open = *find_port(name) != NULL;
    pthread_mutex_unlock(&lock);
    return is_open;
}

static int answer_as_opener(const char *name, int *fd)
{
    struct wait wait = wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    for (;; progress_wait(&wait)) {
        TRY(port_try_answer(name, fd));
        if (*fd >= 0)
            return MPI_SUCCESS;
    }
}

/* Waits while another process is the port's deputy. */
static int become_deputy(const char *port, int *listener)
{
    int probe = socket_dial(port);
    if (probe < 0 && errno != EAGAIN)
        return unreachable_port(port, errno);
    if (probe >= 0)
        close(probe);
    char name[SOCKET_NAME_BYTES];
    name_deputy(port, name);
    struct wait wait = wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    for (; (*listener = socket_listen(name)) < 0; progress_wait(&wait))
        if (errno != EADDRINUSE)
            return unreachable_port(port, errno);
    return MPI_SUCCESS;
}

static int answer_as_deputy(const char *port, int *fd)
{
    int listener = -1, error;
    TRY(become_deputy(port, &listener));
    struct wait wait = wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    for (;; progress_wait(&wait)) {
        *fd = socket_answer(listener);
        error = greet(fd, errno);
        if (error || *fd >= 0)
            break;
    }
    close(listener);
    return error;
}

static int answer(const char *name, int *fd)
{
    TRY(check_port_name(name));
    return is_open_here(name) ? answer_as_opener(name, fd) : answer_as_deputy(name, fd);
}

static int join_and_hang_up(struct comm *comm, int root, int fd, int root_error,
                            struct comm **inter)
{
    int error = socket_join_groups(comm, root, fd, root_error, MPI_ERR_PORT, inter);
    if (fd >= 0)
        close(fd);
    return error;
}

int port_accept(const char *name, int root, struct comm *comm, struct comm **inter)
{
    int fd = -1;
    int root_error = comm->rank == root ? answer(name, &fd) : MPI_SUCCESS;
    return join_and_hang_up(comm, root, fd, root_error, inter);
}

static int find_deadline(const struct info *info, int64_t *deadline)
{
    double seconds = (double)settings.connect_timeout;
    const char *text = info_get(info, "timeout");
    if (text) {
        char *end;
        seconds = strtod(text, &end);
        if (end == text || *end || !(seconds >= 0))
            return fail(MPI_ERR_INFO_VALUE, "timeout is '%.40s'; give seconds, or 0 for no limit",
                        text);
    }
    *deadline = seconds == 0 || seconds > INT32_MAX ? NO_DEADLINE
                                                    : clock_now() + (int64_t)(seconds * SECOND);
    return MPI_SUCCESS;
}

/* A caller's place in the queue of one listener. */
struct call {
    const char *name;
    int fd; /* or -1 */
};

static void hang_up(struct call *call)
{
    if (call->fd >= 0)
        close(call->fd);
    call->fd = -1;
}

/* Never waits. Returns 0 once the call is answered and committed, or an errno value: EAGAIN if it
 * still may be. */
static int try_call(struct call *call)
{
    if (call->fd < 0)
        call->fd = socket_dial(call->name);
    if (call->fd < 0)
        return errno;
    char byte;
    ssize_t received = recv(call->fd, &byte, 1, MSG_DONTWAIT);
    if (received < 0 && (errno == EAGAIN || errno == EINTR))
        return EAGAIN;
    int failure =
        received > 0 ? socket_exchange(call->fd, &byte, 1, NULL, 0, NO_DEADLINE) : ECONNRESET;
    if (failure)
        hang_up(call);
    return failure;
}

/* Deputies come and go, so only the opener's failures count. Returns 0 or an errno value. */
static int wait_to_be_answered(const char *name, int64_t deadline, int *fd)
{
    char deputy_name[SOCKET_NAME_BYTES];
    name_deputy(name, deputy_name);
    struct call opener = {name, -1}, deputy = {deputy_name, -1};
    struct wait wait = wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    int failure;
    for (; (failure = try_call(&opener)) == EAGAIN && clock_now() <= deadline; progress_wait(&wait))
        if (try_call(&deputy) == 0) {
            hang_up(&opener);
            *fd = deputy.fd;
            return 0;
        }
    hang_up(&deputy);
    if (failure)
        hang_up(&opener);
    *fd = opener.fd;
    return failure == EAGAIN ? ETIMEDOUT : failure;
}

static int dial(const char *name, const struct info *info, int *fd)
{
    TRY(check_port_name(name));
    int64_t deadline;
    TRY(find_deadline(info, &deadline));
    int failure = wait_to_be_answered(name, deadline, fd);
    return failure ? unreachable_port(name, failure) : MPI_SUCCESS;
}

int port_connect(const char *name, const struct info *info, int root, struct comm *comm,
                 struct comm **inter)
{
    int fd = -1;
    int root_error = comm->rank == root ? dial(name, info, &fd) : MPI_SUCCESS;
    return join_and_hang_up(comm, root, fd, root_error, inter);
}
