#include "runtime/names.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"
#include "comm/hash.h"
#include "runtime/socket.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SERVICE_BYTES = 1024, SECONDS_TO_ANSWER = 30 };

/* What a caller is told. The socket's name holds only a hash of the service's. */
struct listing {
    char service[SERVICE_BYTES], port[MPI_MAX_PORT_NAME];
};

struct publication {
    struct listing listing;
    int listener;
    pthread_t thread;
    struct publication *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct publication *publications;

static void name_socket(const char *service, char name[SOCKET_NAME_BYTES])
{
    snprintf(name, SOCKET_NAME_BYTES, "hearth-name-%u-%" PRIx64, (unsigned)geteuid(),
             hash_add(HASH_START, service, strlen(service)));
}

/* Runs until the listener is shut down. */
static void *serve(void *argument)
{
    const struct publication *publication = argument;
    struct pollfd listener = {.fd = publication->listener, .events = POLLIN};
    while (poll(&listener, 1, -1) < 0 || listener.revents == POLLIN) {
        int fd = socket_answer(listener.fd);
        if (fd >= 0) {
            send(fd, &publication->listing, sizeof publication->listing, MSG_NOSIGNAL);
            close(fd);
        } else if (errno != EAGAIN) {
            poll(NULL, 0, 10); /* until a descriptor is free again */
        }
    }
    return NULL;
}

static void withdraw(struct publication *publication)
{
    shutdown(publication->listener, SHUT_RDWR);
    pthread_join(publication->thread, NULL);
    close(publication->listener);
    free(publication);
}

/* Takes a publication out of the list; any one if `service` is NULL. */
static struct publication *take(const char *service, const char *port)
{
    pthread_mutex_lock(&lock);
    struct publication **link = &publications;
    while (service && *link &&
           (strcmp((*link)->listing.service, service) != 0 ||
            strcmp((*link)->listing.port, port) != 0))
        link = &(*link)->next;
    struct publication *publication = *link;
    if (publication)
        *link = publication->next;
    pthread_mutex_unlock(&lock);
    return publication;
}

static void withdraw_all(void)
{
    for (struct publication *publication; (publication = take(NULL, NULL));)
        withdraw(publication);
}

static int start_serving(struct publication *publication)
{
    const char *service = publication->listing.service;
    char name[SOCKET_NAME_BYTES];
    name_socket(service, name);
    publication->listener = socket_listen(name);
    if (publication->listener < 0 && errno == EADDRINUSE)
        return fail(MPI_ERR_SERVICE,
                    "'%.100s' is published already; unpublish it, or choose another name", service);
    if (publication->listener < 0)
        return fail(MPI_ERR_OTHER, "cannot publish '%.100s': %s; check `ulimit -n`", service,
                    strerror(errno));
    int error = thread_start(&publication->thread, "hearth-name", serve, publication);
    if (error)
        close(publication->listener);
    return error;
}

int names_publish(const char *service, const char *port)
{
    if (strlen(service) >= SERVICE_BYTES)
        return fail(MPI_ERR_SERVICE, "service_name has %zu characters; the limit is %d",
                    strlen(service), SERVICE_BYTES - 1);
    if (strlen(port) >= MPI_MAX_PORT_NAME)
        return fail(MPI_ERR_PORT, "port_name has %zu characters; the limit is %d", strlen(port),
                    MPI_MAX_PORT_NAME - 1);
    struct publication *publication = memory_zeroed(1, sizeof *publication);
    memcpy(publication->listing.service, service, strlen(service) + 1);
    memcpy(publication->listing.port, port, strlen(port) + 1);
    int error = start_serving(publication);
    if (error) {
        free(publication);
        return error;
    }
    pthread_mutex_lock(&lock);
    publication->next = publications;
    publications = publication;
    pthread_mutex_unlock(&lock);
    cleanup_add(withdraw_all);
    return MPI_SUCCESS;
}

int names_unpublish(const char *service, const char *port)
{
    struct publication *publication = take(service, port);
    if (!publication)
        return fail(MPI_ERR_SERVICE,
                    "this process has not published '%.100s' for port '%.100s'; only the publisher "
                    "can unpublish a name",
                    service, port);
    withdraw(publication);
    return MPI_SUCCESS;
}

/* Returns 0 or an errno value. */
static int ask(const char *service, struct listing *listing)
{
    char name[SOCKET_NAME_BYTES];
    name_socket(service, name);
    int fd = socket_dial(name);
    if (fd < 0)
        return errno;
    int64_t deadline = clock_now() + (int64_t)SECONDS_TO_ANSWER * SECOND;
    int failure = socket_exchange(fd, NULL, 0, listing, sizeof *listing, deadline);
    close(fd);
    return failure;
}

int names_look_up(const char *service, char *port)
{
    struct listing listing = {0};
    int failure = ask(service, &listing);
    if (failure && failure != ECONNREFUSED && failure != ECONNRESET)
        return fail(MPI_ERR_NAME, "cannot ask the publisher of '%.100s': %s%s", service,
                    strerror(failure), error_remedy(failure));
    if (failure || strncmp(listing.service, service, SERVICE_BYTES) != 0)
        return fail(MPI_ERR_NAME,
                    "no running job of yours has published '%.100s'; start the publisher first",
                    service);
    size_t length = strnlen(listing.port, sizeof listing.port - 1);
    memcpy(port, listing.port, length);
    port[length] = '\0';
    return MPI_SUCCESS;
}
