/* What the planning and the carrying out of an irregular call share. See irregular.c. */
#ifndef HEARTH_COLL_DIRECTORY_H
#define HEARTH_COLL_DIRECTORY_H

#include "coll/slots.h"

enum { MOST_STAGED_BYTES = 4 * MIB };
enum { ENTRY_DATA_BYTES = 8, BY_MESSAGE = -1, NOT_FOUND = -1 };

struct directory_entry {
    int32_t rank;
    int32_t bytes; /* or BY_MESSAGE */
    union {
        char data[ENTRY_DATA_BYTES];
        int64_t offset; /* from this entry */
    };
};

enum irregular_phase { PUBLISHING, READING, RELEASING };

/* Where a step's entries are. */
enum { IN_SLOTS, IN_HEAP, IN_PAIR_BUFFER, IN_PAIR_BUFFERS };

/* What a flag's total holds, from its lowest bits up. The number of entries follows. */
enum { PLACE_BITS = 2, LINE_BITS = 4 };

/* Beyond the last place if the flag has no directory. */
static inline int64_t place_of(const struct flag_line *flag)
{
    return (flag_total(flag) & (TOTAL_OF_DIRECTORY | ((1 << PLACE_BITS) - 1))) ^ TOTAL_OF_DIRECTORY;
}

static inline bool is_among_neighbours(const struct collective *call)
{
    return call->kind == COLL_NEIGHBOURS;
}

static inline bool is_exchange(const struct collective *call)
{
    return is_among_neighbours(call) || call->kind == COLL_ALLTOALLV;
}

static inline bool is_exchange_of_two(const struct coll_run *run)
{
    return run->slots->size == 2 && is_exchange(run->call);
}

/* Where the blocks start. They follow with no gaps, so that a sender can copy many at once. */
static inline int64_t directory_bytes(const struct irregular_plan *plan, bool is_padded)
{
    int64_t bytes = plan->destination_count * (int64_t)sizeof(struct directory_entry);
    return is_padded ? (int64_t)round_up(bytes, CACHE_LINE) : bytes;
}

/* Enough for the directory, and for the blocks up to `longest` that follow it. The directory is
 * padded unless all fit in one line. */
int64_t directory_payload_bytes(const struct irregular_plan *plan, const struct collective *call,
                                int64_t longest);

void irregular_plan_make(const struct coll_run *run, struct irregular_plan *plan);

/* Goes on with a run that has published in its pair buffers, and reads every block afresh. */
bool irregular_take_over(struct coll_run *run);

#endif
