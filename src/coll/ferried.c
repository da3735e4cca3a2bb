/* The ferried algorithm, for small blocks among many domains. Sources post as in the flat one. The
 * members of a domain then divide the sources among them. Each, as a *ferry*, fetches from its
 * sources what the whole domain needs, and posts that for its neighbours.
 *
 * So a piece crosses to a domain once, and with n ranks in domains of d, a rank visits n / d
 * distant boards and d near ones instead of n. In an alltoall, domain {0 1} of four ranks posts
 *
 *     rank 0:   | 0>0  2>0 | 0>1  2>1 |          rank 1:   | 1>0  3>0 | 1>1  3>1 |
 *
 * The parts between bars are *holds*. Where all get the same, as in an allgather, there is one. A
 * hold has an entry for each of the ferry's sources: the size of the whole block, then the piece.
 */
#include "coll/algorithms.h"
#include "coll/pieces.h"

enum phase { POSTING, FETCHING, FERRYING, READING };
enum { HEADER_BYTES = sizeof(int64_t) };

static bool is_in_domain(const struct domain *domain, int rank)
{
    for (int i = 0; i < domain->size; i++)
        if (domain->members[i] == rank)
            return true;
    return false;
}

/* Those of this rank's domain. Ferry i has the ith, and every domain->size-th after it. */
static struct rank_range sources_of_domain(const struct run *run)
{
    const struct collective *call = run->call;
    if (call->kind == COLL_SCATTER)
        return (struct rank_range){call->root, 1};
    if (call->kind == COLL_GATHER && !is_in_domain(&run->slots->hierarchy.domain, call->root))
        return (struct rank_range){0, 0};
    return (struct rank_range){0, run->slots->size};
}

/* Waits for this ferry's sources, and adds up the size of a hold. */
static bool fetch(struct run *run, int64_t piece, struct rank_range sources)
{
    const struct domain *domain = &run->slots->hierarchy.domain;
    struct position *position = &run->position;
    for (; domain->index + position->member < sources.count; position->member += domain->size) {
        int source = sources.first + domain->index + position->member;
        const struct post *post = slots_look_at(run, source);
        if (!post)
            return false;
        position->hold_bytes += HEADER_BYTES + (int)piece_length(run, piece, post_total(post));
    }
    return true;
}

static bool ferry(struct run *run, int64_t piece, struct rank_range sources)
{
    struct slots *slots = run->slots;
    const struct domain *domain = &slots->hierarchy.domain;
    bool is_personal = has_block_per_rank(run->call);
    int64_t hold_count = is_personal ? domain->size : 1, hold_bytes = run->position.hold_bytes;
    char *entry = slots_claim(run, hold_count * hold_bytes);
    if (!entry)
        return false;
    for (int i = domain->index; i < sources.count; i += domain->size) {
        const struct post *post = slots_post_at(slots, sources.first + i, slots->step - 1);
        const char *pieces = post_payload(post, slots, sources.first + i);
        int64_t total = post_total(post), length = piece_length(run, piece, total);
        for (int hold = 0; hold < hold_count; hold++) {
            memcpy(entry + hold * hold_bytes, &total, HEADER_BYTES);
            copy_any(entry + hold * hold_bytes + HEADER_BYTES,
                     pieces + (is_personal ? domain->members[hold] * length : 0), length);
        }
        entry += HEADER_BYTES + length;
    }
    slots_post(run, hold_bytes, TO_ANYONE);
    return true;
}

static bool read_holds(struct run *run, int64_t piece, struct rank_range sources)
{
    struct slots *slots = run->slots;
    const struct domain *domain = &slots->hierarchy.domain;
    for (int *turn = &run->position.member; *turn < min64(domain->size, sources.count); ++*turn) {
        int neighbour = domain->members[*turn];
        const struct post *post = slots_look_at(run, neighbour);
        if (!post)
            return false;
        const char *entry = post_payload(post, slots, neighbour);
        if (has_block_per_rank(run->call))
            entry += domain->index * post_total(post);
        for (int i = *turn; i < sources.count; i += domain->size) {
            int64_t total;
            memcpy(&total, entry, HEADER_BYTES);
            if (sources.first + i != slots->rank)
                piece_deliver(run, piece, sources.first + i, entry + HEADER_BYTES, total);
            entry += HEADER_BYTES + piece_length(run, piece, total);
        }
    }
    return true;
}

static bool ferried_round(struct run *run, int64_t piece)
{
    const struct collective *call = run->call;
    struct position *position = &run->position;
    struct rank_range sources = sources_of_domain(run);
    bool is_root = run->slots->rank == call->root;
    if (position->phase == POSTING) {
        if ((call->kind != COLL_SCATTER || is_root) && !pieces_post(run, piece, TO_ANYONE))
            return false;
        pieces_copy_own_block(run, piece, collective_sources(call));
        position->hold_bytes = 0;
        position->phase = FETCHING;
    }
    if (position->phase == FETCHING) {
        if (!fetch(run, piece, sources))
            return false;
        slots_begin_paired_step(run);
        position->phase = FERRYING;
    }
    if (position->phase == FERRYING) {
        if (position->hold_bytes > 0 && !ferry(run, piece, sources))
            return false;
        position->phase = READING;
    }
    bool is_rooted = call->kind == COLL_GATHER || call->kind == COLL_SCATTER;
    if ((!is_rooted || is_root == (call->kind == COLL_GATHER)) && !read_holds(run, piece, sources))
        return false;
    if (!is_rooted)
        slots_note_all_reached(run->slots, run->slots->step - 1);
    slots_finish(run, false);
    return true;
}

/* The longest piece with which every source's post fits, and every ferry's. */
static int64_t longest_piece(const struct run *run)
{
    const struct hierarchy *hierarchy = &run->slots->hierarchy;
    int64_t room = slots_paired_bytes(run->slots), size = run->slots->size;
    if (!has_block_per_rank(run->call))
        return room / (size / hierarchy->smallest_domain + 1) - HEADER_BYTES;
    int64_t entries = hierarchy->largest_domain + (run->call->kind == COLL_ALLTOALL ? size : 0);
    return min64(room / size, room / entries - HEADER_BYTES);
}

bool ferried_move(struct run *run)
{
    int64_t piece = longest_piece(run);
    if (piece > CACHE_LINE)
        piece -= piece % CACHE_LINE;
    return pieces_move(run, min64(piece, run->slots->piece_bytes), ferried_round);
}
