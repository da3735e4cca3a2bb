#include "launch/run/output.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

enum {
    PROMPT_DELAY = 100 * MILLISECOND,
    FLOOR_TIME = SECOND,
    READ_BYTES = 64 * KIB,
    MOST_HELD_BYTES = 256 * KIB,
};

/* A file, pipe or terminal that output goes to. */
struct destination {
    pthread_mutex_t lock;
    const struct stream *speaker; /* whose unfinished line was written last, or NULL */
    int64_t floor_until;
};

static struct destination destinations[2] = {{.lock = PTHREAD_MUTEX_INITIALIZER},
                                             {.lock = PTHREAD_MUTEX_INITIALIZER}};
static bool is_merged, is_terminal[STDERR_FILENO + 1];
static _Atomic int failures[STDERR_FILENO + 1];

void output_setup(void)
{
    struct stat files[STDERR_FILENO + 1] = {0};
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        is_terminal[fd] = fstat(fd, &files[fd]) == 0 && S_ISCHR(files[fd].st_mode) && isatty(fd);
    is_merged = files[STDOUT_FILENO].st_dev == files[STDERR_FILENO].st_dev &&
                files[STDOUT_FILENO].st_ino == files[STDERR_FILENO].st_ino;
}

bool output_is_merged(void)
{
    return is_merged;
}

bool output_is_terminal(int target)
{
    return is_terminal[target];
}

int output_failure(void)
{
    return atomic_load_explicit(&failures[STDOUT_FILENO], memory_order_relaxed);
}

bool output_has_lost_errors(void)
{
    int failure = atomic_load_explicit(&failures[STDERR_FILENO], memory_order_relaxed);
    return failure && failure != EPIPE && !is_terminal[STDERR_FILENO];
}

static struct destination *destination_of(int target)
{
    return &destinations[target == STDERR_FILENO && !is_merged];
}

static void write_all(int target, const char *text, size_t bytes)
{
    while (bytes && !atomic_load_explicit(&failures[target], memory_order_relaxed)) {
        ssize_t written = write(target, text, bytes);
        if (written >= 0) {
            text += written;
            bytes -= written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = target, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            atomic_store_explicit(&failures[target], errno, memory_order_relaxed);
        }
    }
}

bool output_report(const char *text, int64_t patience)
{
    struct destination *destination = destination_of(STDERR_FILENO);
    for (int64_t end = clock_now() + patience; pthread_mutex_trylock(&destination->lock) != 0;) {
        if (clock_now() >= end)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
    }
    struct pollfd reader = {.fd = STDERR_FILENO, .events = POLLOUT};
    bool is_ready = poll(&reader, 1, (int)(patience / MILLISECOND)) != 0;
    if (is_ready) {
        write_all(STDERR_FILENO, "\n", destination->speaker != NULL);
        write_all(STDERR_FILENO, text, strlen(text));
        destination->speaker = NULL;
    }
    pthread_mutex_unlock(&destination->lock);
    return is_ready;
}

/* It has the real terminal's size, and leaves the bytes as they are. */
static bool open_terminal(int target, int ends[2])
{
    ends[0] = posix_openpt(O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0)
        return false;
    ends[1] = unlockpt(ends[0]) ? -1 : ioctl(ends[0], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    struct termios modes;
    if (tcgetattr(ends[1], &modes) != 0) {
        close(ends[0]);
        return false;
    }
    modes.c_oflag &= ~OPOST;
    tcsetattr(ends[1], TCSANOW, &modes);
    struct winsize size;
    if (ioctl(target, TIOCGWINSZ, &size) == 0)
        ioctl(ends[1], TIOCSWINSZ, &size);
    return true;
}

int stream_open(struct stream *stream, int target, bool as_terminal)
{
    int ends[2];
    if (!(as_terminal && open_terminal(target, ends)) && pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    *stream = (struct stream){.fd = ends[0], .target = target};
    return ends[1];
}

void stream_set_tag(struct stream *stream, enum tag_style style, int rank)
{
    if (style == TAG_RANK)
        snprintf(stream->tag, sizeof stream->tag, "[%d] ", rank);
    else if (style == TAG_RANK_AND_STREAM)
        snprintf(stream->tag, sizeof stream->tag, "[1,%d]<%s>: ", rank,
                 stream->target == STDOUT_FILENO ? "stdout" : "stderr");
}

bool stream_has_room(const struct stream *stream)
{
    return stream->fd >= 0 && stream->held_bytes < MOST_HELD_BYTES;
}

void stream_close(struct stream *stream)
{
    close(stream->fd);
    stream->fd = -1;
    struct destination *destination = destination_of(stream->target);
    pthread_mutex_lock(&destination->lock);
    if (destination->speaker == stream && !stream->held_bytes)
        destination->floor_until = 0;
    pthread_mutex_unlock(&destination->lock);
}

void stream_read(struct stream *stream, int64_t now)
{
    char fresh[READ_BYTES];
    ssize_t bytes = read(stream->fd, fresh, sizeof fresh);
    if (bytes <= 0) { /* a pseudo-terminal ends with an error */
        if (bytes == 0 || errno != EINTR)
            stream_close(stream);
        return;
    }
    if (!stream->held_bytes || memchr(fresh, '\n', bytes))
        stream->held_since = now;
    stream->held = memory_resize(stream->held, stream->held_bytes + bytes, 1);
    memcpy(stream->held + stream->held_bytes, fresh, bytes);
    stream->held_bytes += bytes;
}

static void write_tagged(const struct stream *stream, size_t bytes, bool continues_line)
{
    char *tagged, stamp[40] = "";
    if (stream->is_stamped)
        strftime(stamp, sizeof stamp, "[%a %b %e %T %Y] ",
                 localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    size_t tagged_bytes;
    FILE *out = open_memstream(&tagged, &tagged_bytes);
    if (!out) {
        write_all(stream->target, stream->held, bytes);
        return;
    }
    for (const char *line = stream->held, *end = line + bytes, *next; line < end; line = next) {
        const char *newline = memchr(line, '\n', end - line);
        next = newline ? newline + 1 : end;
        if (line > stream->held || !continues_line)
            fprintf(out, "%s%s", stamp, stream->tag);
        fwrite(line, 1, next - line, out);
    }
    fclose(out);
    write_all(stream->target, tagged, tagged_bytes);
    free(tagged);
}

static void write_held(struct stream *stream, struct destination *destination, size_t bytes)
{
    bool continues_line = destination->speaker == stream;
    write_all(stream->target, "\n", destination->speaker && !continues_line);
    if (*stream->tag || stream->is_stamped)
        write_tagged(stream, bytes, continues_line);
    else
        write_all(stream->target, stream->held, bytes);
    destination->speaker = stream->held[bytes - 1] == '\n' ? NULL : stream;
    /* A very long line keeps the floor while it flows; the dots of a progress bar do not. */
    if (stream->fd < 0)
        destination->floor_until = 0;
    else if (destination->speaker && (!continues_line || bytes >= PIPE_BUF))
        destination->floor_until = clock_now() + FLOOR_TIME;
    stream->held_bytes -= bytes;
    memmove(stream->held, stream->held + bytes, stream->held_bytes);
}

static size_t bytes_due(const struct stream *stream, const struct destination *destination,
                        int64_t now)
{
    bool has_floor = destination->speaker == stream;
    if (destination->speaker && !has_floor && now < destination->floor_until)
        return 0;
    if (stream->fd < 0)
        return stream->held_bytes;
    const char *newline = memrchr(stream->held, '\n', stream->held_bytes);
    if (newline)
        return newline + 1 - stream->held;
    bool is_due = has_floor || !stream_has_room(stream) || now - stream->held_since >= PROMPT_DELAY;
    return is_due ? stream->held_bytes : 0;
}

void stream_flush(struct stream *stream, int64_t now)
{
    if (!stream->held_bytes)
        return;
    struct destination *destination = destination_of(stream->target);
    pthread_mutex_lock(&destination->lock);
    size_t bytes = bytes_due(stream, destination, now);
    if (bytes)
        write_held(stream, destination, bytes);
    pthread_mutex_unlock(&destination->lock);
    if (!stream->held_bytes) {
        free(stream->held);
        stream->held = NULL;
    }
}
