/* How the Fortran bindings hear of calls made in any language, while they hold a copy of an array
 * section (fortran/staging.h). This is all that they share with Hearth's library beyond MPI. */
#ifndef HEARTH_API_WATCHED_CALL_H
#define HEARTH_API_WATCHED_CALL_H

#include <stdbool.h>
#include <stdint.h>

/* What a call does to operations that outlast their own. tools/generator/watching.py assigns it. */
enum call_effect {
    CALL_PROGRESSES,      /* may complete them, without saying so */
    CALL_STARTS,          /* requests */
    CALL_READIES,         /* partitions of a request */
    CALL_TESTS_PARTITION, /* of a request */
    CALL_COMPLETES,       /* requests, or only reports on them */
    CALL_FREES,           /* a request */
    CALL_FLUSHES,         /* a window's operations */
    CALL_ENDS_SPLIT,      /* a file's split collective */
    CALL_CLOSES,          /* a communicator or a file, and waits for its freed requests */
    CALL_FINALIZES,
};

enum { EVERY_TARGET = INT32_MIN };

struct watched_call {
    enum call_effect effect;
    int count;
    const void *handles; /* the call's argument: the standard ABI's handles, not yet checked */
    int target;          /* of a flush */
    const int *flag;     /* of a test for a partition */

    const struct call_watcher *watcher; /* NULL if nobody watches this call */
    uint64_t mark;                      /* these two are the watcher's own */
    void *state;
};

struct call_watcher {
    /* Returns true if it has taken the request of CALL_FREES for itself. The call then succeeds
     * without doing anything, and `after` is not run. */
    bool (*before)(struct watched_call *call);
    void (*after)(struct watched_call *call, bool succeeded);
};

static inline bool watch_before(struct watched_call *call, const struct call_watcher *watcher)
{
    call->watcher = watcher;
    return watcher && watcher->before(call);
}

static inline void watch_after(struct watched_call *call, int error)
{
    if (call->watcher)
        call->watcher->after(call, !error);
}

/* NULL ends the watch. Every call is a little slower until then. Weak, as no other MPI has it. */
__attribute__((weak, visibility("default"))) void
HEARTH_watch_calls(const struct call_watcher *watcher);

#endif
