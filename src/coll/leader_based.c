/* The leader-based algorithm, for small blocks among many domains. Sources publish as in the flat
 * one. The members of a domain then divide the sources among them. Each, as a *leader*, fetches
 * from its sources what the whole domain needs, and publishes that for its neighbours.
 *
 * So a chunk crosses to a domain once, and with n ranks in domains of d, a rank visits n / d
 * distant control blocks and d near ones instead of n. In an alltoall, domain {0 1} of four ranks
 * publishes
 *
 *     rank 0:   | 0>0  2>0 | 0>1  2>1 |          rank 1:   | 1>0  3>0 | 1>1  3>1 |
 *
 * The parts between bars are *sections*. Where all get the same, as in an allgather, there is one.
 * A section has an entry for each of the leader's sources: the size of the whole block, then the
 * chunk.
 */
#include "coll/algorithms.h"
#include "coll/chunks.h"

enum phase { PUBLISHING, FETCHING, FORWARDING, READING };
enum { HEADER_BYTES = sizeof(int64_t) };

static bool is_in_domain(const struct domain *domain, int rank)
{
    for (int i = 0; i < domain->size; i++)
        if (domain->members[i] == rank)
            return true;
    return false;
}

/* Those of this rank's domain. Leader i has the ith, and every domain->size-th after it. */
static struct rank_range sources_of_domain(const struct coll_run *run)
{
    const struct collective *call = run->call;
    if (call->kind == COLL_SCATTER)
        return (struct rank_range){call->root, 1};
    if (call->kind == COLL_GATHER && !is_in_domain(&run->slots->hierarchy.domain, call->root))
        return (struct rank_range){0, 0};
    return (struct rank_range){0, run->slots->size};
}

/* Waits for this leader's sources, and adds up the size of a section. */
static bool fetch(struct coll_run *run, int64_t chunk, struct rank_range sources)
{
    const struct domain *domain = &run->slots->hierarchy.domain;
    struct position *position = &run->position;
    for (; domain->index + position->member < sources.count; position->member += domain->size) {
        int source = sources.first + domain->index + position->member;
        const struct flag_line *flag = slots_look_at(run, source);
        if (!flag)
            return false;
        position->section_bytes += HEADER_BYTES + (int)chunk_length(run, chunk, flag_total(flag));
    }
    return true;
}

static bool forward(struct coll_run *run, int64_t chunk, struct rank_range sources)
{
    struct slots *slots = run->slots;
    const struct domain *domain = &slots->hierarchy.domain;
    bool is_personal = has_block_per_rank(run->call);
    int64_t section_count = is_personal ? domain->size : 1,
            section_bytes = run->position.section_bytes;
    char *entry = slots_reserve(run, section_count * section_bytes);
    if (!entry)
        return false;
    for (int i = domain->index; i < sources.count; i += domain->size) {
        const struct flag_line *flag = slots_flag_at(slots, sources.first + i, slots->step - 1);
        const char *chunks = flag_payload(flag, slots, sources.first + i);
        int64_t total = flag_total(flag), length = chunk_length(run, chunk, total);
        for (int section = 0; section < section_count; section++) {
            memcpy(entry + section * section_bytes, &total, HEADER_BYTES);
            copy_any(entry + section * section_bytes + HEADER_BYTES,
                     chunks + (is_personal ? domain->members[section] * length : 0), length);
        }
        entry += HEADER_BYTES + length;
    }
    slots_publish(run, section_bytes, TO_ANYONE);
    return true;
}

static bool read_sections(struct coll_run *run, int64_t chunk, struct rank_range sources)
{
    struct slots *slots = run->slots;
    const struct domain *domain = &slots->hierarchy.domain;
    for (int *turn = &run->position.member; *turn < min64(domain->size, sources.count); ++*turn) {
        int neighbour = domain->members[*turn];
        const struct flag_line *flag = slots_look_at(run, neighbour);
        if (!flag)
            return false;
        const char *entry = flag_payload(flag, slots, neighbour);
        if (has_block_per_rank(run->call))
            entry += domain->index * flag_total(flag);
        for (int i = *turn; i < sources.count; i += domain->size) {
            int64_t total;
            memcpy(&total, entry, HEADER_BYTES);
            if (sources.first + i != slots->rank)
                chunk_deliver(run, chunk, sources.first + i, entry + HEADER_BYTES, total);
            entry += HEADER_BYTES + chunk_length(run, chunk, total);
        }
    }
    return true;
}

static bool leader_based_round(struct coll_run *run, int64_t chunk)
{
    const struct collective *call = run->call;
    struct position *position = &run->position;
    struct rank_range sources = sources_of_domain(run);
    bool is_root = run->slots->rank == call->root;
    if (position->phase == PUBLISHING) {
        if ((call->kind != COLL_SCATTER || is_root) && !chunks_publish(run, chunk, TO_ANYONE))
            return false;
        chunks_copy_own_block(run, chunk, collective_sources(call));
        position->section_bytes = 0;
        position->phase = FETCHING;
    }
    if (position->phase == FETCHING) {
        if (!fetch(run, chunk, sources))
            return false;
        slots_begin_paired_step(run);
        position->phase = FORWARDING;
    }
    if (position->phase == FORWARDING) {
        if (position->section_bytes > 0 && !forward(run, chunk, sources))
            return false;
        position->phase = READING;
    }
    bool is_rooted = call->kind == COLL_GATHER || call->kind == COLL_SCATTER;
    if ((!is_rooted || is_root == (call->kind == COLL_GATHER)) &&
        !read_sections(run, chunk, sources))
        return false;
    if (!is_rooted)
        slots_note_all_reached(run->slots, run->slots->step - 1);
    slots_finish(run, false);
    return true;
}

/* The longest chunk with which every source's payload fits, and every leader's. */
static int64_t longest_chunk(const struct coll_run *run)
{
    const struct hierarchy *hierarchy = &run->slots->hierarchy;
    int64_t room = slots_paired_bytes(run->slots), size = run->slots->size;
    if (!has_block_per_rank(run->call))
        return room / (size / hierarchy->smallest_domain + 1) - HEADER_BYTES;
    int64_t entries = hierarchy->largest_domain + (run->call->kind == COLL_ALLTOALL ? size : 0);
    return min64(room / size, room / entries - HEADER_BYTES);
}

bool leader_based_move(struct coll_run *run)
{
    int64_t chunk = longest_chunk(run);
    if (chunk > CACHE_LINE)
        chunk -= chunk % CACHE_LINE;
    return chunks_move(run, min64(chunk, run->slots->chunk_bytes), leader_based_round);
}
