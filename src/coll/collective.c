#include "coll/collective.h"

#include <stdlib.h>

static bool spreads_from_root(const struct collective *call)
{
    return call->kind == COLL_BCAST || call->kind == COLL_SCATTER || call->kind == COLL_SCATTERV;
}

static bool collects_at_root(const struct collective *call)
{
    return call->kind == COLL_GATHER || call->kind == COLL_GATHERV;
}

static struct rank_range partners(const struct collective *call, bool only_root, bool only_at_root)
{
    if (only_root) /* negative in the root's own group of an intercommunicator */
        return (struct rank_range){call->root, call->root >= 0};
    if (only_at_root && !comm_is_root(call->comm, call->root))
        return (struct rank_range){0, 0};
    return (struct rank_range){0, call->comm->peer_count};
}

struct rank_range collective_sources(const struct collective *call)
{
    return partners(call, spreads_from_root(call), collects_at_root(call));
}

struct rank_range collective_destinations(const struct collective *call)
{
    return partners(call, collects_at_root(call), spreads_from_root(call));
}

void collective_discard(const struct collective *call)
{
    if (collective_reduces(call))
        free(call->share_starts);
    if (call->send.list != call->receive.list)
        free(call->send.list);
    free(call->receive.list);
}

static void visit_types(const struct blocks *blocks, int listed, void (*visit)(struct datatype *))
{
    if (blocks->first.type)
        visit(blocks->first.type);
    for (int i = 0; blocks->list && i < listed; i++)
        if (blocks->list[i].type)
            visit(blocks->list[i].type);
}

ALWAYS_INLINE void visit_all_types(const struct collective *call, void (*visit)(struct datatype *))
{
    if (collective_reduces(call)) {
        if (call->type)
            visit(call->type);
        return;
    }
    bool neighbours = call->kind == COLL_NEIGHBOURS;
    visit_types(&call->send, neighbours ? call->destination_count : call->comm->peer_count, visit);
    visit_types(&call->receive, neighbours ? call->source_count : call->comm->peer_count, visit);
}

static void release_type(struct datatype *type)
{
    if (!object_is_predefined(&type->object))
        datatype_release(type);
}

void collective_retain(const struct collective *call)
{
    visit_all_types(call, datatype_retain);
    if (collective_reduces(call) && call->op)
        op_retain(call->op);
    comm_retain(call->comm);
}

void collective_release(const struct collective *call)
{
    visit_all_types(call, release_type);
    if (collective_reduces(call) && call->op && !object_is_predefined(&call->op->object))
        op_release(call->op);
    if (!object_is_predefined(&call->comm->object))
        comm_release(call->comm);
}
