#include "launch/run/census.h"

#include "base/memory.h"
#include "launch/run/descendants.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANGES = 16, MOST_NAMES = 8, MOST_PIDS = 4 };

bool member_refresh(struct census_member *member)
{
    /* A process whose first thread has ended shows as a zombie too. */
    return process_stat_read(member->pid, 0, &member->stat) &&
           (member->stat.state != 'Z' || member->stat.thread_count > 1);
}

bool member_is_named(const struct census_member *member, const char *name)
{
    return strcmp(member->stat.name, name) == 0;
}

static int by_pid(const void *left, const void *right)
{
    struct census_member *const *a = left, *const *b = right;
    return (*a)->pid - (*b)->pid;
}

struct census_member *census_find(const struct census *census, pid_t pid)
{
    const struct census_member *key = &(struct census_member){.pid = pid};
    struct census_member **found =
        bsearch(&key, census->by_pid, census->count, sizeof(void *), by_pid);
    return found ? *found : NULL;
}

struct census_member *census_program(const struct census *census, const struct launch_run *run,
                                     int rank)
{
    return census_find(census,
                       atomic_load_explicit(&run_record(run, rank)->pid, memory_order_relaxed));
}

static void give_rank(struct census_member *member, int rank)
{
    if (member) {
        member->rank = rank;
        member->is_rank = true;
    }
}

static void trace_lineage(struct census *census, const struct launch_run *run)
{
    for (int rank = 0; rank < run->size; rank++) {
        pid_t pid = atomic_load_explicit(&run->ranks[rank].pid, memory_order_relaxed);
        give_rank(census_program(census, run, rank), rank);
        if (!run->ranks[rank].has_exited)
            give_rank(census_find(census, pid), rank);
    }
    FOR_EACH_MEMBER (member, census) {
        member->parent = census_find(census, member->stat.parent);
        if (member->parent && !member->is_rank)
            member->rank = member->parent->rank;
    }
}

struct census census_take(const struct launch_run *run)
{
    int count;
    pid_t *pids = descendants_list(&count);
    struct census census = {.members = memory_zeroed(count + 1, sizeof *census.members),
                            .by_pid = memory_zeroed(count + 1, sizeof(void *))};
    for (int i = 0; i < count; i++) {
        struct census_member *member = &census.members[census.count];
        *member = (struct census_member){.pid = pids[i], .rank = NO_RANK};
        if (member_refresh(member))
            census.by_pid[census.count++] = member;
    }
    free(pids);
    qsort(census.by_pid, census.count, sizeof(void *), by_pid);
    trace_lineage(&census, run);
    return census;
}

void census_free(struct census *census)
{
    free(census->members);
    free(census->by_pid);
}

/* Takes over `text`, which may be NULL, and `more`. */
static char *join(char *text, const char *separator, char *more)
{
    if (!text)
        return more;
    char *joined = text_format("%s%s%s", text, separator, more);
    free(text);
    free(more);
    return joined;
}

static char *name_ranks(const struct census *census)
{
    bool is_listed[MAX_RANKS + 1] = {false};
    int count = 0, ranges = 0;
    FOR_EACH_MEMBER (member, census)
        if (member->is_chosen && member->is_rank && !is_listed[member->rank]) {
            is_listed[member->rank] = true;
            count++;
        }
    char *list = NULL;
    for (int first = 0, last; first < MAX_RANKS && ranges <= MOST_RANGES; first = last + 1) {
        for (last = first; is_listed[first] && is_listed[last + 1];)
            last++;
        if (is_listed[first] && ranges++ < MOST_RANGES)
            list = join(list, ",", text_format(first < last ? "%d-%d" : "%d", first, last));
    }
    if (ranges > MOST_RANGES)
        list = join(list, ",", text_format("... (%d in all)", count));
    return list ? join(text_format("rank%s", plural(count)), " ", list) : NULL;
}

/* Names those of the others that are called as the first is, and takes them off the list. */
static char *take_namesakes(const struct census_member **others, int *count)
{
    const char *name = others[0]->stat.name;
    char *pids = NULL;
    int taken = 0;
    for (int i = 0; i < *count; i++)
        if (!member_is_named(others[i], name))
            others[i - taken] = others[i];
        else if (taken++ < MOST_PIDS)
            pids = join(pids, ", ", text_format("%d", others[i]->pid));
    *count -= taken;
    if (taken > MOST_PIDS)
        pids = join(pids, " and ", text_format("%d more", taken - MOST_PIDS));
    char *text = text_format("%s (pid%s %s)", name, plural(taken), pids);
    free(pids);
    return text;
}

char *census_name_chosen(const struct census *census)
{
    const struct census_member **others = memory_zeroed(census->count + 1, sizeof(void *));
    int count = 0;
    FOR_EACH_MEMBER (member, census)
        if (member->is_chosen && !member->is_rank)
            others[count++] = member;
    char *text = name_ranks(census);
    for (int names = 0; count && names < MOST_NAMES; names++) {
        char *namesakes = take_namesakes(others, &count);
        text = join(text, count ? ", " : " and ", namesakes);
    }
    free(others);
    return count ? join(text, " and ", text_format("%d more", count)) : text;
}
