#include "coll/collective.h"

#include <stdlib.h>

void collective_discard(const struct collective *call)
{
    if (collective_reduces(call))
        free(call->share_starts);
    if (blocks_are_owned(&call->send) && call->send.list != call->receive.list)
        free(call->send.list);
    if (blocks_are_owned(&call->receive))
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
