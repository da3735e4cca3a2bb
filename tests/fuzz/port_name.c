/* What MPI_Comm_connect and MPI_Close_port take: a port name, and on a second line the info key
 * timeout. The sockets are mocks, and only a name of our own form may get as far as them. */
/* words: src/runtime/port.c */
#include "harness.h"

#include "base/error.h"
#include "object/info.h"
#include "p2p/progress.h"
#include "runtime/port.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char *timeout;

const char *info_get(const struct info *info __attribute__((unused)), const char *key)
{
    return strcmp(key, "timeout") == 0 ? timeout : NULL;
}

int socket_dial(const char *name)
{
    assert(strlen(name) < SOCKET_NAME_BYTES);
    assert(fnmatch("hearth-port-*([0123456789abcdef-])", name, FNM_EXTMATCH) == 0);
    errno = ECONNREFUSED;
    return -1;
}

int socket_join_groups(struct comm *local __attribute__((unused)), int leader, int fd,
                       int leader_error, int error_class,
                       struct comm **inter __attribute__((unused)))
{
    assert(leader == 0 && fd < 0 && error_class == MPI_ERR_PORT);
    return leader_error;
}

/* The rest of what port.c links with. No refused name gets that far. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
struct job *own_job;
/* clang-format off */
uint64_t job_unique_number(struct job *job) { abort(); }
void progress_wait(struct wait *wait) { abort(); }
int socket_listen(const char *name) { abort(); }
int socket_answer(int listener) { abort(); }
int socket_exchange(int fd, const void *send_from, size_t send_bytes, void *receive_into,
                    size_t receive_bytes, int64_t deadline) { abort(); }
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */

int fuzz(char *text)
{
    char **lines = lines_of(text);
    struct comm comm = {0}, *inter;
    timeout = lines[0] ? lines[1] : NULL;
    assert(!lines[0] || port_close(lines[0]) == MPI_ERR_PORT);
    int error = port_connect(lines[0], NULL, 0, &comm, &inter);
    assert(error == MPI_ERR_PORT || error == MPI_ERR_INFO_VALUE);
    return error;
}
