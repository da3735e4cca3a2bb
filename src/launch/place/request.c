#include "launch/place/request.h"

#include "base/error.h"
#include "launch/text.h"

#include <stdio.h>
#include <string.h>

#define OBJECTS "hwthread, core, l2cache, l3cache, numa, package"

enum { LONGEST_VALUE = 100 };

static bool find_target(const char *word, struct target *target)
{
    static const char *const spellings[LEVELS] = {
        "hwthread|hwthreads|hwt|thread|pu",
        "core|cores|l1cache|l1",
        "l2cache|l2",
        "l3cache|l3",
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

static int read_modifiers(struct placement_request *request, char *rest)
{
    while (rest) {
        const char *word = take_word(&rest);
        /* MPICH writes core:2 for core:PE=2. */
        const char *number = strncasecmp(word, "pe=", 3) == 0 ? word + 3 : word;
        if (text_is_one_of(word, "oversubscribe|overload-allowed|overload"))
            request->may_overload = true;
        else if (text_is_one_of(word, "hwtcpus"))
            request->counts_hwthreads = true;
        else if (!text_is_one_of(word, "span|corecpus|nooversubscribe|if-supported") &&
                 !text_to_number(number, 1, MAX_IDS, &request->cores_per_rank))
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
    return read_modifiers(request, rest);
}

int request_bind_to(struct placement_request *request, const char *text)
{
    char copy[LONGEST_VALUE], *rest = copy;
    TRY(copy_value(copy, text));
    const char *word = take_word(&rest);
    if (!find_target(word, &request->bind) && !text_is_one_of(word, "none"))
        return fail(MPI_ERR_ARG, "cannot bind to '%s'; use " OBJECTS " or none", text);
    if (request->bind.kind == TARGET_MACHINE)
        request->bind.kind = TARGET_NONE;
    return read_modifiers(request, rest);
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
