#include "launch/place/request.h"

#include "base/error.h"
#include "launch/place/cpu_list.h"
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
    return text_is_one_of(word, "slot|node|board|machine|seq");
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
        else if (text_is_one_of(word, "nooversubscribe|no-overload"))
            request->must_not_overload = true;
        else if (text_is_one_of(word, "nolocal"))
            return fail(
                MPI_ERR_ARG,
                "nolocal leaves no machine, since Hearth runs on this one alone; leave it out");
        else if (text_is_one_of(word, "ordered") && request->core_list)
            request->bind.kind = TARGET_CORE_LIST;
        else if (text_is_one_of(word, "hwtcpus"))
            request->counts_hwthreads = true;
        else if (text_to_number(word, 1, MAX_IDS, &request->cores_per_rank))
            request->wide_unit = target.level; /* MPICH's socket:2 is two sockets for each rank */
        else if (!text_is_one_of(word, "span|corecpus|if-supported|inherit|noinherit") &&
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

static int map_by_core_list(struct placement_request *request, const char *list)
{
    char copy[LONGEST_VALUE];
    const char *colon = strchr(list, ':');
    TRY(request_cpu_list(request, list));
    TRY(copy_value(copy, colon ? colon + 1 : ""));
    return read_modifiers(request, request->map, colon ? copy : NULL);
}

int request_map_by(struct placement_request *request, const char *text)
{
    static const char rank_file[] = "rankfile:file=", core_list[] = "pe-list=";
    if (strncasecmp(text, rank_file, strlen(rank_file)) == 0) {
        request->rank_file = text + strlen(rank_file);
        return MPI_SUCCESS;
    }
    if (strncasecmp(text, core_list, strlen(core_list)) == 0)
        return map_by_core_list(request, text + strlen(core_list));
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
    if (text_is_one_of(text, "cpu-list:ordered|cpulist:ordered")) {
        request->bind = (struct target){TARGET_CORE_LIST, LEVEL_CORE};
        return MPI_SUCCESS;
    }
    char copy[LONGEST_VALUE], *rest = copy;
    TRY(copy_value(copy, text));
    const char *word = take_word(&rest);
    if (!*word && rest)
        return read_modifiers(request, request->bind, rest);
    if (!find_target(word, &request->bind) && !text_is_one_of(word, "none|cpu-list|cpulist"))
        return fail(MPI_ERR_ARG, "cannot bind to '%s'; use " OBJECTS " or none", text);
    if (request->bind.kind == TARGET_MACHINE)
        request->bind.kind = TARGET_NONE;
    if (text_is_one_of(word, "cpu-list|cpulist"))
        request->bind.level = LEVEL_CORE;
    return read_modifiers(request, request->bind, rest);
}

int request_rank_by(struct placement_request *request, const char *text)
{
    char copy[LONGEST_VALUE], *rest = copy;
    TRY(copy_value(copy, text));
    const char *word = take_word(&rest), *modifier = take_word(&rest);
    struct target object;
    bool is_object = find_target(word, &object);
    if ((!is_object && !text_is_one_of(word, "fill|span|round-robin")) || rest ||
        (*modifier && !text_is_one_of(modifier, "fill|span")))
        return fail(
            MPI_ERR_ARG,
            "cannot rank by '%.80s'; use fill, slot, round-robin or an object such as package",
            text);
    request->numbering_level = object.level;
    if (text_is_one_of(word, "fill") || text_is_one_of(modifier, "fill"))
        request->numbering = NUMBER_IN_BLOCKS;
    else if (object.kind == TARGET_LEVEL)
        request->numbering = NUMBER_OVER_LEVEL;
    else
        request->numbering = is_object ? NUMBER_AS_MAPPED : NUMBER_ROUND_ROBIN;
    return MPI_SUCCESS;
}

int request_cpu_list(struct placement_request *request, const char *text)
{
    int ids[MAX_IDS];
    if (!cpu_list_read(text, ids))
        return fail(MPI_ERR_ARG, "'%.80s' is not a list of cores below %d; write it like 0-3,8",
                    text, MAX_IDS);
    request->core_list = text;
    return MPI_SUCCESS;
}

int request_core_kind(struct placement_request *request, const char *text)
{
    if (!text_is_one_of(text, "performance|p|efficiency|e"))
        return fail(MPI_ERR_ARG, "there is no kind '%.80s'; use performance or efficiency", text);
    request->core_kind =
        text_is_one_of(text, "efficiency|e") ? CORES_EFFICIENCY : CORES_PERFORMANCE;
    return MPI_SUCCESS;
}

int request_membind(struct placement_request *request, const char *text)
{
    request->has_memory = true;
    return memory_policy_parse(text, &request->memory);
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

static bool names_mapping(const struct placement_request *request)
{
    return request->map.kind || request->ranks_per_object || request->cores_per_rank;
}

bool request_is_explicit(const struct placement_request *request)
{
    return names_mapping(request) || request->bind.kind || request->rank_file;
}

bool request_is_limited(const struct placement_request *request)
{
    return id_set_count(&request->cpus) || id_set_count(&request->excluded_cpus) ||
           request->core_list || request->core_kind;
}

static void inherit_rule(struct placement_request *request, const struct placement_request *other)
{
    if (!names_mapping(request)) {
        request->map = other->map;
        request->ranks_per_object = other->ranks_per_object;
        request->cores_per_rank = other->cores_per_rank;
        request->wide_unit = other->wide_unit;
        request->may_span = other->may_span;
    }
    if (!request->bind.kind) {
        request->bind = other->bind;
        request->cpu_list = other->cpu_list;
    }
    if (!request->numbering) {
        request->numbering = other->numbering;
        request->numbering_level = other->numbering_level;
    }
    if (!request->rank_file)
        request->rank_file = other->rank_file;
    request->counts_hwthreads |= other->counts_hwthreads;
    request->must_not_overload |= other->must_not_overload && !request->may_overload;
    request->may_overload |= other->may_overload && !request->must_not_overload;
}

void request_inherit(struct placement_request *request, const struct placement_request *other)
{
    inherit_rule(request, other);
    if (!id_set_count(&request->cpus) && !request->core_list) {
        request->cpus = other->cpus;
        request->core_list = other->core_list;
    }
    id_set_unite(&request->excluded_cpus, &other->excluded_cpus);
    if (!request->core_kind)
        request->core_kind = other->core_kind;
    if (!request->has_memory)
        request->memory = other->memory;
    request->has_memory |= other->has_memory;
    if (!request->source)
        request->source = other->source;
}

static bool are_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool are_same_target(struct target a, struct target b)
{
    return a.kind == b.kind && a.level == b.level;
}

bool request_is_like(const struct placement_request *a, const struct placement_request *b)
{
    if (a->rank_file)
        return true;
    return are_same_target(a->map, b->map) && are_same_target(a->bind, b->bind) &&
           a->ranks_per_object == b->ranks_per_object && a->cores_per_rank == b->cores_per_rank &&
           a->wide_unit == b->wide_unit && a->numbering == b->numbering &&
           a->numbering_level == b->numbering_level && a->counts_hwthreads == b->counts_hwthreads &&
           a->may_overload == b->may_overload && are_same_text(a->cpu_list, b->cpu_list) &&
           are_same_text(a->core_list, b->core_list) && id_set_equals(&a->cpus, &b->cpus) &&
           id_set_equals(&a->excluded_cpus, &b->excluded_cpus) && a->core_kind == b->core_kind &&
           (a->memory.mode == MEMORY_REMOTE) == (b->memory.mode == MEMORY_REMOTE);
}
