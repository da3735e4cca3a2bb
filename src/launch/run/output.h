/* Merging the ranks' output in whole lines.
 *
 * A *stream* is the launcher's end of one rank's stdout or stderr. It writes complete lines at
 * once, and holds an unfinished one back for a moment, after which that is taken for a prompt and
 * written too. The stream then has the *floor*: others that go to the same place wait until it
 * finishes the line, or for a second at most, and then begin a new one. */
#ifndef HEARTH_LAUNCH_RUN_OUTPUT_H
#define HEARTH_LAUNCH_RUN_OUTPUT_H

#include "launch/options/options.h"

/* Used by one thread. */
struct stream {
    int fd;     /* -1 once it has ended */
    int target; /* STDOUT_FILENO or STDERR_FILENO */
    char tag[32];
    bool is_stamped; /* with the time, before the tag */
    char *held;
    size_t held_bytes;
    int64_t held_since; /* when the unfinished line at the end began */
};

/* Looks at the launcher's stdout and stderr. Comes before anything else here. */
void output_setup(void);

/* Whether stdout and stderr are the same file, pipe or terminal. */
bool output_is_merged(void);
bool output_is_terminal(int target);

/* The errno value of the first write to stdout that failed, or 0. Later output is dropped. */
int output_failure(void);
/* Whether a write to stderr failed, other than for want of a reader. The job goes on. */
bool output_has_lost_errors(void);

/* Writes the launcher's own lines to stderr. False if a slow reader has been in the way for
 * `patience` nanoseconds. */
bool output_report(const char *text, int64_t patience);

/* Sets `stream` up, and returns the end for the rank to write to, or -1 with errno set. With
 * `as_terminal` that is a pseudo-terminal if one can be had, so that programs buffer by line. */
int stream_open(struct stream *stream, int target, bool as_terminal);
void stream_set_tag(struct stream *stream, enum tag_style style, int rank);

/* Whether to read: false for a stream that has ended, or holds too much. */
bool stream_has_room(const struct stream *stream);
/* Reads once, and closes the stream at its end. */
void stream_read(struct stream *stream, int64_t now);
void stream_close(struct stream *stream);
/* Writes what is due, and waits for the reader if need be. */
void stream_flush(struct stream *stream, int64_t now);

#endif
