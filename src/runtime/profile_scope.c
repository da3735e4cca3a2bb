#include "runtime/profile_scope.h"

#include "runtime/profile_store.h"

#include <string.h>

static uint64_t hash_group(const struct group *group)
{
    uint64_t hash = group->size;
    for (int i = 0; i < group->size; i++)
        hash = hash_add_word(hash, peer_name_of(group->members[i]));
    return hash;
}

static uint64_t hash_members(const struct comm *comm)
{
    return hash_group(comm->group) + (comm_is_inter(comm) ? hash_group(comm->remote) : 0);
}

static void *make_scope(const void *argument)
{
    const struct scope_model *model = argument;
    const struct comm *comm = model->comm;
    struct profile_scope *scope =
        store_allocate(sizeof *scope + comm->peer_count * sizeof *scope->peers, true);
    if (!scope)
        return NULL;
    scope->origin = store_address(model->origin);
    scope->name = store_text(model->name, strlen(model->name));
    scope->context = comm->context;
    scope->members_hash = hash_members(comm);
    scope->kind = model->kind;
    scope->peer_count = comm->peer_count;
    for (int i = 0; i < comm->peer_count; i++)
        scope->peers[i] = scope_rank_of(comm->peers[i]);
    return scope;
}

const struct profile_scope *scope_require(const struct scope_model *model)
{
    static const char scopes;
    uint64_t key = hash_add_word(hash_members(model->comm) + model->kind, (uintptr_t)model->origin);
    key = hash_add_text(key, model->name);
    return store_require(&scopes, key, make_scope, model);
}
