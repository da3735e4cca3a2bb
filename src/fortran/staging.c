#include "fortran/staging.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct stage {
    struct section section;
    size_t bytes;
    bool written;
    char *original; /* what was last copied in or out, if only changes are to be delivered */

    enum holder holder;
    MPI_Fint handle;
    struct one_sided access;
    uint64_t serial; /* counts the stages that were ever held, from 1 */
    struct stage *next;

    const MPI_Fint *watched_request; /* the program's variable, during a call that completes */
    struct stage *next_watched;

    max_align_t data[];
};

_Atomic int stages_held;
static struct stage *held; /* newest first */
static uint64_t last_serial;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Copying */

typedef void run_visitor(struct stage *stage, char *run, size_t offset, size_t bytes);

static inline void visit_runs(struct stage *stage, run_visitor *visit)
{
    const struct section *section = &stage->section;
    ptrdiff_t position[SECTION_MOST_DIMENSIONS] = {0};
    char *run = section->base;
    for (size_t offset = 0; offset < stage->bytes; offset += section->run) {
        visit(stage, run, offset, section->run);
        for (int d = 0; d < section->rank; d++) {
            const struct dimension *dimension = &section->dimensions[d];
            if (++position[d] < dimension->count) {
                run += dimension->stride;
                break;
            }
            run -= (dimension->count - 1) * dimension->stride;
            position[d] = 0;
        }
    }
}

/* Most runs are one number, for which a call to memcpy costs more than the copy. */
static inline void copy_run(char *to, const char *from, size_t bytes)
{
    if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, bytes);
}

static void copy_in(struct stage *stage, char *run, size_t offset, size_t bytes)
{
    copy_run((char *)stage->data + offset, run, bytes);
}

static void copy_out(struct stage *stage, char *run, size_t offset, size_t bytes)
{
    copy_run(run, (char *)stage->data + offset, bytes);
}

static void copy_changes_out(struct stage *stage, char *run, size_t offset, size_t bytes)
{
    const char *data = (char *)stage->data + offset;
    char *original = stage->original + offset;
    for (size_t i = 0; i < bytes; i++) {
        char byte = data[i];
        if (byte != original[i])
            run[i] = original[i] = byte;
    }
}

static void fill(struct stage *stage)
{
    visit_runs(stage, copy_in);
    if (stage->original)
        memcpy(stage->original, stage->data, stage->bytes);
}

static void deliver(struct stage *stage)
{
    if (stage->original)
        visit_runs(stage, copy_changes_out);
    else if (stage->written)
        visit_runs(stage, copy_out);
}

struct stage *stage_create(const struct section *section, bool written, enum holder holder)
{
    size_t bytes = section_bytes(section);
    bool keeps_original = written && holder != HELD_BY_CALL;
    struct stage *stage = allocate(sizeof *stage + bytes * (keeps_original ? 2 : 1));
    stage->section = *section;
    stage->bytes = bytes;
    stage->written = written;
    stage->original = keeps_original ? (char *)stage->data + bytes : NULL;
    stage->holder = holder;
    fill(stage);
    return stage;
}

void *stage_data(struct stage *stage)
{
    return stage->data;
}

void stage_finish(struct stage *stage)
{
    deliver(stage);
    free(stage);
}

/* Held stages */

void stage_hold(struct stage *stage, MPI_Fint handle, struct one_sided access)
{
    stage->handle = handle;
    stage->access = access;
    pthread_mutex_lock(&lock);
    stage->serial = ++last_serial;
    stage->next = held;
    held = stage;
    atomic_fetch_add_explicit(&stages_held, 1, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
}

static void finish_held(struct stage **link)
{
    struct stage *stage = *link;
    *link = stage->next;
    atomic_fetch_sub_explicit(&stages_held, 1, memory_order_relaxed);
    stage_finish(stage);
}

static const MPI_Fint *find_request(const struct stage *stage, const MPI_Fint *requests, int count)
{
    if (stage->holder == HELD_BY_WINDOW || stage->holder == HELD_BY_FILE)
        return NULL;
    for (int i = 0; i < count; i++)
        if (requests[i] == stage->handle)
            return &requests[i];
    return NULL;
}

struct stage *staging_watch(const MPI_Fint *requests, int count)
{
    struct stage *watched = NULL;
    pthread_mutex_lock(&lock);
    for (struct stage *stage = held; stage; stage = stage->next) {
        if (stage->watched_request)
            continue;
        stage->watched_request = find_request(stage, requests, count);
        if (stage->watched_request) {
            stage->next_watched = watched;
            watched = stage;
        }
    }
    pthread_mutex_unlock(&lock);
    return watched;
}

static bool is_complete(MPI_Fint request)
{
    int complete = false;
    int error = PMPI_Request_get_status(PMPI_Request_f2c(request), &complete, MPI_STATUS_IGNORE);
    return complete || error != MPI_SUCCESS;
}

static void settle(struct stage *stage)
{
    bool is_gone = *stage->watched_request != stage->handle;
    bool has_results = !is_gone && stage->written && is_complete(stage->handle);
    pthread_mutex_lock(&lock);
    stage->watched_request = NULL;
    if (is_gone) {
        struct stage **link = &held;
        while (*link != stage)
            link = &(*link)->next;
        finish_held(link);
    } else if (has_results) {
        deliver(stage);
    }
    pthread_mutex_unlock(&lock);
}

void staging_settle(struct stage *watched)
{
    while (watched) {
        struct stage *stage = watched;
        watched = stage->next_watched;
        settle(stage);
    }
}

void staging_refill(enum holder holder, const MPI_Fint *requests, int count)
{
    pthread_mutex_lock(&lock);
    for (struct stage *stage = held; stage; stage = stage->next)
        if (stage->holder == holder && find_request(stage, requests, count))
            fill(stage);
    pthread_mutex_unlock(&lock);
}

void staging_deliver_partitions(MPI_Fint request)
{
    pthread_mutex_lock(&lock);
    for (struct stage *stage = held; stage; stage = stage->next)
        if (stage->holder == HELD_BY_PARTITIONED_REQUEST && stage->handle == request)
            deliver(stage);
    pthread_mutex_unlock(&lock);
}

static bool accesses(const struct stage *stage, MPI_Fint win, int target)
{
    return stage->access.target != NO_TARGET && stage->access.win == win &&
           (target == EVERY_TARGET || stage->access.target == target);
}

uint64_t staging_mark(void)
{
    pthread_mutex_lock(&lock);
    uint64_t mark = last_serial;
    pthread_mutex_unlock(&lock);
    return mark;
}

void staging_complete_window(MPI_Fint win, int target, uint64_t mark)
{
    pthread_mutex_lock(&lock);
    for (struct stage **link = &held; *link;) {
        struct stage *stage = *link;
        bool is_done = stage->serial <= mark && accesses(stage, win, target);
        if (is_done && stage->holder == HELD_BY_WINDOW) {
            finish_held(link);
            continue;
        }
        if (is_done) /* its request keeps it until a wait or test */
            deliver(stage);
        link = &stage->next;
    }
    pthread_mutex_unlock(&lock);
}

void staging_complete_file(MPI_Fint fh)
{
    pthread_mutex_lock(&lock);
    for (struct stage **link = &held; *link;) {
        if ((*link)->holder == HELD_BY_FILE && (*link)->handle == fh)
            finish_held(link);
        else
            link = &(*link)->next;
    }
    pthread_mutex_unlock(&lock);
}

/* Once an active request is freed, nothing tells us when to deliver or free its stages. */
static void request_free(MPI_Fint *request, MPI_Fint *ierror)
{
    struct stage *watched = staging_in_use() ? staging_watch(request, 1) : NULL;
    MPI_Request c_request = PMPI_Request_f2c(*request);
    int error = watched && !is_complete(*request)
                    ? raise_error(NULL, MPI_ERR_REQUEST,
                                  "MPI_Request_free: this active request works on a copy of a "
                                  "non-contiguous array section; wait for it instead")
                    : MPI_Request_free(&c_request);
    *request = PMPI_Request_c2f(c_request);
    staging_settle(watched);
    set_ierror(ierror, error);
}
ALL_NAMES(request_free, request_free, REQUEST_FREE);
