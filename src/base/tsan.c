#include "base/tsan.h"

/* Null unless the sanitizer is in the process. Ignoring writes ignores reads too. */
extern void tsan_acquire(void *address) __asm__("__tsan_acquire") __attribute__((weak));
extern void tsan_release(void *address) __asm__("__tsan_release") __attribute__((weak));
extern void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
extern void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));
extern void AnnotateBenignRaceSized(const char *file, int line, const void *start, size_t bytes,
                                    const char *description) __attribute__((weak));

static _Thread_local int hidden_depth __attribute__((tls_model("initial-exec")));
static char imagined_lock;

bool tsan_watches_program_only(void)
{
    return !TSAN_WATCHES_LIBRARY && tsan_acquire && AnnotateIgnoreWritesBegin;
}

void tsan_set_recording(bool records)
{
    (records ? AnnotateIgnoreWritesEnd : AnnotateIgnoreWritesBegin)(__FILE__, __LINE__);
}

void tsan_disregard_shared(const void *start, size_t bytes)
{
    if (TSAN_WATCHES_LIBRARY)
        AnnotateBenignRaceSized(__FILE__, __LINE__, start, bytes, "shared with other processes");
}

static void set_depth(int depth)
{
    if (!tsan_watches_program_only())
        return;
    if (hidden_depth == 0 && depth > 0) {
        tsan_release(&imagined_lock);
        tsan_set_recording(false);
    } else if (hidden_depth > 0 && depth == 0) {
        tsan_set_recording(true);
        tsan_acquire(&imagined_lock);
    }
    hidden_depth = depth;
}

void tsan_enter_library(void)
{
    set_depth(hidden_depth + 1);
}

void tsan_leave_library(void)
{
    set_depth(hidden_depth - 1);
}

int tsan_step_out(void)
{
    int depth = hidden_depth;
    set_depth(0);
    return depth;
}

void tsan_step_back_in(int depth)
{
    set_depth(depth);
}

/* A callback or a signal handler may call exit in the middle of an MPI call. */
__attribute__((destructor)) static void step_out_at_exit(void)
{
    set_depth(0);
}
