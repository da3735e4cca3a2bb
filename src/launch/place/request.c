#include "launch/place/request.h"

#include "base/error.h"
#include "launch/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OBJECTS "hwthread, core, l2cache, l3cache, numa, package"

enum { LONGEST_VALUE = 100 };

static bool find_target(const char *word, struct target *target)
{
    static const char *const spellings[LEVELS] = {
        "hwthread|hwthreads|hwt|thread|pu",
        "core|cores|l1cache|l1|l1dcache|l1icache|l1ucache",
        "l2cache|l2|l2dcache|l2ucache",
        "l3cache|l3|l3dcache|l3ucache",
        "numa|numanode",
        "package|socket",
    };
    for (int level = 0; level < LEVELS; level++)
        if (text_is_one_of(word, spellings[level])) {
            *target = (struct target){TARGET_LEVEL, level};
            return true;
        }
    *target = (struct target){.kind = TARGET_MACHINE};
    return text_is_one_of(word, "slot|node|board|machine");
}

static const char *take_word(char **rest)
{
    return *rest ? strsep(rest, ":,") : "";
}

static int read_modifiers(struct placement_request *request, struct target target, char *rest)
{
    while (rest) {
        const char *word = take_word(&rest);
        if (text_is_one_of(word, "oversubscribe|overload-allowed|overload"))
            request->may_overload = true;
        else if (text_is_one_of(word, "hwtcpus"))
            request->counts_hwthreads = true;
        else if (text_to_number(word, 1, MAX_IDS, &request->cores_per_rank))
            request->wide_unit = target.level; /* MPICH's socket:2 is two sockets for each rank */
        else if (!text_is_one_of(word, "span|corecpus|nooversubscribe|if-supported") &&
                 !(strncasecmp(word, "pe=", 3) == 0 &&
                   text_to_number(word + 3, 1, MAX_IDS, &request->cores_per_rank)))
            return fail(MPI_ERR_ARG,
                        "cannot read '%s'; after the object may come :PE=N, with N from 1 to %d, "
                        "or :oversubscribe",
                        word, MAX_IDS);
    }
    return MPI_SUCCESS;
}

static int copy_value(char copy[LONGEST_VALUE], const char *text)
{
    if (snprintf(copy, LONGEST_VALUE, "%s", text) >= LONGEST_VALUE)
        return fail(MPI_ERR_ARG, "the value is longer than %d characters", LONGEST_VALUE - 1);
    return MPI_SUCCESS;
}

int request_map_by(struct placement_request *request, const char *text)
{
    static const char rank_file[] = "rankfile:file=";
    if (strncasecmp(text, rank_file, strlen(rank_file)) == 0) {
        request->rank_file = text + strlen(rank_file);
        return MPI_SUCCESS;
    }
    char copy[LONGEST_VALUE], *rest = copy;
    TRY(copy_value(copy, text));
    const char *word = take_word(&rest);
    request->ranks_per_object = 0;
    if (text_is_one_of(word, "ppr")) {
        if (!text_to_number(take_word(&rest), 1, MAX_RANKS, &request->ranks_per_object))
            return fail(MPI_ERR_ARG, "write '%s' as ppr:N:OBJECT, with N from 1 to %d", text,
                        MAX_RANKS);
        word = take_word(&rest);
    }
    bool has_only_modifiers = *text == ':';
    if (!has_only_modifiers && !find_target(word, &request->map))
        return fail(MPI_ERR_ARG, "cannot map by '%s'; use " OBJECTS " or ppr:N:OBJECT", text);
    return read_modifiers(request, request->map, rest);
}

int request_bind_to(struct placement_request *request, const char *text)
{
    static const char user[] = "user:";
    request->cpu_list = strncasecmp(text, user, strlen(user)) == 0 ? text + strlen(user) : NULL;
    if (request->cpu_list || text_is_one_of(text, "rr")) {
        request->bind = (struct target){.kind = TARGET_CPU_LIST};
        return MPI_SUCCESS;
    }
    char copy[LONGEST_VALUE], *rest = copy;
    TRY(copy_value(copy, text));
    const char *word = take_word(&rest);
    if (!find_target(word, &request->bind) && !text_is_one_of(word, "none"))
        return fail(MPI_ERR_ARG, "cannot bind to '%s'; use " OBJECTS " or none", text);
    if (request->bind.kind == TARGET_MACHINE)
        request->bind.kind = TARGET_NONE;
    return read_modifiers(request, request->bind, rest);
}

int request_rank_by(struct placement_request *request, const char *text)
{
    /* Open MPI's "slot" and "core" give neighbouring cores neighbouring numbers too. */
    request->numbers_in_blocks = text_is_one_of(text, "fill|slot|core|hwthread");
    if (!request->numbers_in_blocks && !text_is_one_of(text, "round-robin|span|node"))
        return fail(MPI_ERR_ARG, "cannot rank by '%.80s'; use fill or round-robin", text);
    return MPI_SUCCESS;
}

int request_cpu_set(struct placement_request *request, const char *text)
{
    if (!id_set_parse(&request->cpus, text))
        return fail(MPI_ERR_ARG, "'%.80s' is not a list of CPUs below %d; write it like 0-3,8",
                    text, MAX_IDS);
    return MPI_SUCCESS;
}

int request_shm_placement(struct placement_request *request, const char *text)
{
    static const char node[] = "node:";
    if (text_is_one_of(text, "receiver"))
        request->shm_placement = PLACE_AT_RECEIVER;
    else if (text_is_one_of(text, "sender"))
        request->shm_placement = PLACE_AT_SENDER;
    else if (text_is_one_of(text, "interleave"))
        request->shm_placement = PLACE_INTERLEAVED;
    else if (strncasecmp(text, node, strlen(node)) == 0 &&
             text_to_number(text + strlen(node), 0, MAX_NODES - 1, &request->shm_node))
        request->shm_placement = PLACE_AT_NODE;
    else
        return fail(MPI_ERR_ARG,
                    "cannot read '%.80s'; use receiver, sender, interleave or node:N, with N below "
                    "%d",
                    text, MAX_NODES);
    return MPI_SUCCESS;
}

void request_note_environment(struct placement_request *request)
{
    const char *text = getenv("OMP_NUM_THREADS");
    int64_t threads = text ? min64(strtol(text, NULL, 10), MAX_IDS) : 0;
    request->threads_per_rank = (int)max64(request->threads_per_rank, threads);
}
