#include "rma/access.h"

#include "base/error.h"
#include "rma/batch.h"
#include "rma/direct.h"
#include "rma/polling.h"
#include "rma/regions.h"
#include "rma/remote.h"

#include <inttypes.h>

enum { CHECKED_FRAGMENTS = 64 };

/* Wide enough that no displacement or extent can overflow it. */
typedef __int128 wide;

/* The bytes [from, to) of a window hold the whole location, whose elements start at `start`. */
struct access_span {
    wide start, from, to;
};

static struct access_span span_of(const struct location *location, int64_t disp_unit)
{
    const struct datatype *type = location->type;
    wide start = (wide)location->displacement * disp_unit, first = start + type->true_lb;
    wide reach = (wide)(location->count - 1) * type->extent;
    return (struct access_span){start, first + (reach < 0 ? reach : 0),
                                first + type->true_extent + (reach > 0 ? reach : 0)};
}

static int64_t clamped(wide value)
{
    return value > INT64_MAX ? INT64_MAX : value < INT64_MIN ? INT64_MIN : (int64_t)value;
}

static int locate_fixed(struct access *access, const struct location *location, void **base,
                        bool *is_direct)
{
    struct win *win = access->win;
    const struct win_target *target = &win->targets[location->rank];
    struct access_span span = span_of(location, target->disp_unit);
    if (unlikely(span.from < 0 || span.to > target->bytes))
        return fail(MPI_ERR_RMA_RANGE,
                    "the access covers bytes %" PRId64 " to %" PRId64 " of rank %d's window, which "
                    "has %" PRId64 "; check the count, and the displacement, which is in units of "
                    "%" PRId64 " bytes",
                    clamped(span.from), clamped(span.to - 1), location->rank, target->bytes,
                    target->disp_unit);
    *is_direct = !target->mailbox;
    if (*is_direct && access->update.element)
        access->zones = gate_zones(target, (uint64_t)span.from, (uint64_t)span.to - 1);
    if (*is_direct && unlikely(!target_direct_bytes(target)))
        TRY(win_map_target(win, location->rank));
    *base = address_plus(*is_direct ? target_direct(target) : (char *)(uintptr_t)target->base,
                         (int64_t)span.start);
    return MPI_SUCCESS;
}

static int not_attached(int rank, uint64_t address)
{
    return fail(MPI_ERR_RMA_RANGE,
                "the access covers address %#" PRIx64 ", which rank %d has not attached; use a "
                "displacement from MPI_Get_address there, after its MPI_Win_attach",
                address, rank);
}

static int check_attached(const struct win *win, int rank, uint64_t address, uint64_t bytes)
{
    struct region region;
    for (uint64_t at = address; at - address < bytes; at = region.base + region.bytes)
        if (!regions_find(win, rank, at, &region))
            return not_attached(rank, at);
    return MPI_SUCCESS;
}

/* A datatype may reach into several regions, and skip what lies between them. */
static int check_every_fragment(const struct win *win, const struct location *location)
{
    struct datatype_fragment fragments[CHECKED_FRAGMENTS];
    int64_t bytes = location->count * location->type->size, covered;
    if (location->type->is_contiguous)
        return check_attached(win, location->rank,
                              (uint64_t)location->displacement + location->type->true_lb, bytes);
    for (int64_t done = 0; done < bytes; done += covered) {
        int count = datatype_fragments(location->type, done, bytes - done, fragments,
                                       CHECKED_FRAGMENTS, &covered);
        for (int i = 0; i < count; i++)
            TRY(check_attached(win, location->rank,
                               (uint64_t)location->displacement + fragments[i].displacement,
                               fragments[i].bytes));
    }
    return MPI_SUCCESS;
}

static int locate_dynamic(struct win *win, const struct location *location, void **base,
                          bool *is_direct)
{
    int rank = location->rank;
    struct access_span span = span_of(location, 1);
    struct region region;
    *base = (void *)location->displacement;
    *is_direct = rank == win->rank;
    if (!regions_find(win, rank, (uint64_t)span.from, &region) || span.from < region.base ||
        span.to > region.base + region.bytes)
        return check_every_fragment(win, location);
    if (*is_direct || !region.shared)
        return MPI_SUCCESS;
    struct job *job = win_peer(win, rank)->job;
    if (!job_try_map(job, address_segment(region.shared)))
        return MPI_ERR_NO_MEM;
    *base = address_plus(job_at(job, region.shared), (int64_t)(span.start - region.base));
    *is_direct = true;
    /* An accumulate that spanned regions may still be queued, and this one must not overtake it. */
    return batch_flush(win, rank);
}

int access_window(struct access *access, const struct location *location)
{
    struct win *win = access->win;
    int rank = access->rank = location->rank;
    if (unlikely(!win_has_rank(win, rank)))
        return rank == MPI_PROC_NULL ? MPI_SUCCESS : win_bad_rank(win, rank);
    TRY(epoch_admit(win, rank));
    if (access->bytes == 0)
        return MPI_SUCCESS;
    void *base;
    bool is_direct;
    access->zones = GATE_ALL_ZONES;
    TRY(win->flavor == MPI_WIN_FLAVOR_DYNAMIC ? locate_dynamic(win, location, &base, &is_direct)
                                              : locate_fixed(access, location, &base, &is_direct));
    access->target = payload_of(base, location->count, location->type);
    if (access->has_result)
        polling_count_call(win);
    else if (access->update.element)
        polling_note_update(access->bytes);
    if (!is_direct)
        return remote_run(access);
    direct_run(access);
    return MPI_SUCCESS;
}
