/* The hierarchical algorithm for long scans. It is Sklansky's prefix network, in which the upper
 * half of every block puts the lower half's total in front of each of its prefixes.
 *
 * A *team* is a block of 8 ranks (more among thousands). Each member works on one slice of all the
 * team's vectors, in their owners' rooms, so a total enters an L3 once and not 8 times:
 *
 *     hop 0       the prefixes within the team
 *     hops 1...   recursive doubling: swap totals with the team 8, 16, 32... ranks away
 *     last hop    a rank's vector is complete, and it copies that out
 *
 * A block that has the last rank is nobody's lower half, so its total is not computed. Its members
 * exchange flags all the same, which is how everyone hears from all. */
#include "base/memory.h"
#include "coll/algorithms.h"
#include "coll/hops.h"

enum { TEAM_WIDTH = 8, MOST_DOUBLINGS = MOST_HOPS - 2 };

struct scan_chunk {
    int64_t offset, count, element;
    int width, doublings;      /* a whole team's ranks, and the hops between teams */
    struct member_list team;   /* the last team may be short */
    struct rank_range slices;  /* this rank's, of `width`: one, unless its team is short */
    int64_t slice_count;       /* elements, but in the last slices */
    int64_t totals, per_total; /* where a room has the totals of each hop, and their distance */
};

static struct member_list team_of(const struct slots *slots, int width, int rank)
{
    int first = rank & -width;
    return (struct member_list){(int)min64(width, slots->size - first), slots->everyone + first};
}

static struct scan_chunk describe_chunk(const struct coll_run *run, int64_t offset, int64_t count)
{
    const struct slots *slots = run->slots;
    struct scan_chunk chunk = {.offset = offset, .count = count, .element = run->reduction.element};
    int bits = ceil_log2(slots->size);
    chunk.doublings = (int)min64(max64(0, bits - ceil_log2(TEAM_WIDTH)), MOST_DOUBLINGS);
    chunk.width = 1 << (bits - chunk.doublings);
    chunk.team = team_of(slots, chunk.width, slots->rank);
    int index = slots->rank % chunk.width, first = index * chunk.width / chunk.team.count;
    chunk.slices = (struct rank_range){first, (index + 1) * chunk.width / chunk.team.count - first};
    int64_t per_line = max64(1, CACHE_LINE / chunk.element);
    chunk.slice_count = (int64_t)round_up((count + chunk.width - 1) / chunk.width, per_line);
    chunk.totals = allocation_length(count * chunk.element);
    chunk.per_total = allocation_length(chunk.slice_count * chunk.element);
    return chunk;
}

/* In elements. */
static struct interval slices_of(const struct scan_chunk *chunk, int first, int count)
{
    int64_t start = min64(first * chunk->slice_count, chunk->count);
    return (struct interval){start, min64(count * chunk->slice_count, chunk->count - start)};
}

/* Where the holder of `room` has its slice of its block's total, for a doubling. */
static char *total_in(const struct scan_chunk *chunk, const char *room, int doubling)
{
    return (char *)room + chunk->totals + doubling * chunk->per_total;
}

/* Whether a later rank needs the total of the block of this width around this rank. */
static bool has_total(const struct slots *slots, int width)
{
    return (slots->rank | (width - 1)) + 1 < slots->size;
}

static char *vector_of(const struct coll_run *run, int member)
{
    return slots_payload_of(run->slots, member);
}

/* Who holds a slice in the team `distance` ranks away. Where that rank does not exist, another of
 * the same half stands in, or failing that this one. */
static int partner_for(const struct slots *slots, int team_first, int slice, int distance)
{
    int partner = (team_first + slice) ^ distance, half = partner & -distance;
    if (half >= slots->size)
        return slots->rank;
    return half + (partner - half) % (slots->size - half);
}

static void publish(struct coll_run *run, const struct scan_chunk *chunk, int hop)
{
    const struct slots *slots = run->slots;
    hop_publish(run, hop, slots->reserved_line);
    run->position.phase = hop + 1;
    if (likely(!slots_may_have_sleepers(slots)))
        return;
    if (hop == 0 || hop > chunk->doublings) {
        hop_wake(slots, chunk->team);
        int next = chunk->team.ranks[0] + chunk->width; /* in an exscan it reads this team's last */
        if (hop > 0 && next < slots->size)
            peer_wake(slots->group->members[next]);
        return;
    }
    int distance = chunk->width << (hop - 1);
    if ((slots->rank | (2 * distance - 1)) < slots->size)
        peer_wake(slots->group->members[slots->rank ^ distance]);
    else if (((slots->rank ^ distance) & -distance) < slots->size)
        hop_wake(slots, team_of(slots, distance, slots->rank ^ distance));
}

static bool publish_input(struct coll_run *run, const struct scan_chunk *chunk)
{
    char *room = slots_reserve_bulk(run, chunk->totals + chunk->doublings * chunk->per_total);
    if (!room)
        return false;
    copy_any_near(room, address_plus(run->reduction.input, chunk->offset),
                  chunk->count * chunk->element);
    publish(run, chunk, 0);
    return true;
}

/* `leaves` has the team's vectors. */
static void scan_within_team(const struct coll_run *run, const struct scan_chunk *chunk)
{
    char *const *vectors = (char *const *)run->slots->leaves;
    struct interval own = slices_of(chunk, chunk->slices.first, chunk->slices.count);
    int64_t at = own.start * chunk->element;
    for (int half = 1; half < chunk->team.count; half *= 2)
        for (int i = half; i < chunk->team.count; i = (i + 1) | half)
            reduction_combine(&run->reduction, vectors[i] + at, vectors[(i & -half) - 1] + at,
                              vectors[i] + at, own.length);
    if (has_total(run->slots, chunk->width))
        copy_any_near(total_in(chunk, vector_of(run, run->slots->rank), 0),
                      vectors[chunk->width - 1] + at, own.length * chunk->element);
}

static void double_total(const struct coll_run *run, const struct scan_chunk *chunk, int doubling,
                         int partner)
{
    const char *room = vector_of(run, run->slots->rank), *own = total_in(chunk, room, doubling);
    const char *theirs = total_in(chunk, run->slots->leaves[0], doubling);
    bool is_upper = partner < run->slots->rank;
    reduction_combine(&run->reduction, total_in(chunk, room, doubling + 1), is_upper ? theirs : own,
                      is_upper ? own : theirs, slices_of(chunk, chunk->slices.first, 1).length);
}

/* Puts the lower halves' totals in front of the team's prefixes, the nearest first. This can wait
 * until nobody waits for a total from this rank. */
static void extend_prefixes(const struct coll_run *run, const struct scan_chunk *chunk, int slice)
{
    struct interval piece = slices_of(chunk, slice, 1);
    int first = chunk->team.ranks[0];
    for (int doubling = 0; piece.length > 0 && doubling < chunk->doublings; doubling++) {
        int distance = chunk->width << doubling;
        if (!(first & distance))
            continue;
        const char *total = total_in(
            chunk, hop_payload_of(run->slots, doubling + 1, first + slice - distance), doubling);
        for (int i = 0; i < chunk->team.count; i++) {
            char *prefix = vector_of(run, first + i) + piece.start * chunk->element;
            reduction_combine(&run->reduction, prefix, total, prefix, piece.length);
        }
    }
}

static bool swap_totals(struct coll_run *run, const struct scan_chunk *chunk, int doubling)
{
    int partners[LEVELS_MOST_RANKS >> MOST_DOUBLINGS], distance = chunk->width << doubling;
    for (int i = 0; i < chunk->slices.count; i++)
        partners[i] =
            partner_for(run->slots, chunk->team.ranks[0], chunk->slices.first + i, distance);
    if (!hop_collect(run, doubling + 1, (struct member_list){chunk->slices.count, partners}))
        return false;
    if (likely(!run->error) && has_total(run->slots, 2 * distance))
        double_total(run, chunk, doubling, partners[0]);
    return true;
}

/* An exscan's result is the scan's of the rank before. */
static bool take_prefix(struct coll_run *run, const struct scan_chunk *chunk)
{
    int owner = run->slots->rank - (run->call->kind == COLL_EXSCAN);
    if (owner < 0 || run->error)
        return true;
    int hop = chunk->doublings + 1;
    if (!hop_collect(run, hop, team_of(run->slots, chunk->width, owner)))
        return false;
    copy_any(address_plus(run->reduction.output, chunk->offset),
             run->slots->leaves[owner % chunk->width], chunk->count * chunk->element);
    return true;
}

static bool scan_chunk(struct coll_run *run, int64_t offset, int64_t count)
{
    struct scan_chunk chunk = describe_chunk(run, offset, count);
    if (run->position.phase == 0 && !publish_input(run, &chunk))
        return false;
    for (int hop = run->position.phase - 1; hop <= chunk.doublings; hop++) {
        if (!(hop ? swap_totals(run, &chunk, hop - 1) : hop_collect(run, 0, chunk.team)))
            return false;
        if (hop == 0 && likely(!run->error))
            scan_within_team(run, &chunk);
        for (int i = 0; hop == chunk.doublings && !run->error && i < chunk.slices.count; i++)
            extend_prefixes(run, &chunk, chunk.slices.first + i);
        publish(run, &chunk, hop + 1);
    }
    if (!take_prefix(run, &chunk))
        return false;
    hops_finish(run, run->position.phase);
    return true;
}

bool hierarchical_scan(struct coll_run *run)
{
    struct slots *slots = run->slots;
    if (unlikely(!slots->everyone)) {
        slots->everyone = memory_zeroed(slots->size, sizeof *slots->everyone);
        for (int rank = 0; rank < slots->size; rank++)
            slots->everyone[rank] = rank;
    }
    /* The totals take less room than the vector, so the two fit in a step. */
    int64_t most_bytes = min64(slots->lockstep_chunk_bytes, slots_step_bytes(slots->size) / 2);
    return slots_reduce_in_chunks_of(run, most_bytes, scan_chunk);
}
