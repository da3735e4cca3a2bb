#include "shm/door.h"

#include "base/memory.h"
#include "shm/job_file.h"
#include "shm/segment.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define DOOR_PREFIX "hearth-door-"

/* A launcher hangs up on a caller that is slow, and when it is short of descriptors. */
enum { DOOR_MOST_TRIES = 100, PAUSE_MILLISECONDS = 10 };

union room_for_file {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

/* A path that starts with a zero byte is an abstract name. */
static socklen_t write_address(uint64_t id, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    return offsetof(struct sockaddr_un, sun_path) + 1 +
           snprintf(address->sun_path + 1, sizeof address->sun_path - 1, DOOR_PREFIX "%" PRIx64,
                    id);
}

int door_listen(uint64_t id)
{
    struct sockaddr_un address;
    socklen_t bytes = write_address(id, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, bytes) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

void door_reply(int caller, const struct door_answer *answer, int file)
{
    union room_for_file room = {0};
    struct iovec piece = {(void *)answer, sizeof *answer};
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1};
    if (file >= 0) {
        room.header.cmsg_len = CMSG_LEN(sizeof file);
        room.header.cmsg_level = SOL_SOCKET;
        room.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&room.header), &file, sizeof file);
        message.msg_control = &room;
        message.msg_controllen = sizeof room;
    }
    sendmsg(caller, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static int dial(uint64_t id, int supervisor, struct ucred *owner)
{
    struct sockaddr_un address;
    socklen_t bytes = write_address(id, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), result;
    if (fd < 0)
        return -1;
    do
        result = connect(fd, (struct sockaddr *)&address, bytes);
    while (result != 0 && errno == EINTR);
    /* The pid is 0 if it lies outside the caller's namespace. */
    if (result == 0 &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, owner, &(socklen_t){sizeof *owner}) == 0 &&
        (!supervisor || !owner->pid || owner->pid == supervisor))
        return fd;
    close(fd);
    return -1;
}

static bool hear_answer(int fd, struct door_answer *answer, int *file)
{
    union room_for_file room = {0};
    struct iovec piece = {answer, sizeof *answer};
    struct msghdr message = {
        .msg_iov = &piece, .msg_iovlen = 1, .msg_control = &room, .msg_controllen = sizeof room};
    ssize_t bytes;
    /* A launcher that answered without reading shows as one reset, ahead of its answer. */
    do
        bytes = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
    while (bytes < 0 && (errno == EINTR || errno == ECONNRESET));
    if (bytes > 0 && message.msg_controllen > 0 && room.header.cmsg_type == SCM_RIGHTS)
        memcpy(file, CMSG_DATA(&room.header), sizeof *file);
    memset(answer->text + sizeof answer->text - 2, 0, 2);
    return bytes > 0;
}

static void distrust(struct door_answer *answer, int *file)
{
    if (*file >= 0)
        close(*file);
    *file = -1;
    if (answer->decision == DOOR_ALONE || answer->decision == DOOR_STRANGER)
        return;
    answer->decision = DOOR_REFUSED;
    snprintf(answer->text, sizeof answer->text,
             "mpiexec runs as another user than this process, which therefore cannot be a rank of "
             "its job; put sudo or the like before mpiexec, not after it");
}

struct door_answer *door_ask(uint64_t id, int supervisor, struct door_request request, int *file)
{
    struct door_answer *answer = memory_zeroed(1, sizeof *answer);
    struct ucred owner;
    request.version = SEGMENT_VERSION;
    *file = -1;
    for (int tries = 0, fd; tries < DOOR_MOST_TRIES && (fd = dial(id, supervisor, &owner)) >= 0;
         tries++) {
        send(fd, &request, sizeof request, MSG_NOSIGNAL);
        bool is_answered = hear_answer(fd, answer, file);
        close(fd);
        if (is_answered && owner.uid != geteuid())
            distrust(answer, file);
        if (is_answered)
            return answer;
        poll(NULL, 0, PAUSE_MILLISECONDS);
    }
    free(answer);
    return NULL;
}

bool door_visit_those_of(int creator, bool (*visit)(uint64_t id, void *argument), void *argument)
{
    static const char start[] = " @" DOOR_PREFIX;
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets)
        return false;
    bool is_done = false;
    for (char line[256]; !is_done && fgets(line, sizeof line, sockets);) {
        const char *name = strstr(line, start);
        uint64_t id = name ? strtoull(name + strlen(start), NULL, 16) : 0;
        is_done = id && job_id_creator(id) == creator && visit(id, argument);
    }
    fclose(sockets);
    return is_done;
}
