#include "check/touches.h"

#include "base/hash.h"
#include "shm/heap.h"

struct node {
    struct touch touch;
    shared_address left, right, next_in_chain;
    uintptr_t subtree_end;
    struct touch_manner subtree_manner;
};

static struct node *node_at(shared_address address)
{
    return job_at(own_job, address);
}

static uint64_t priority_of(shared_address address)
{
    return hash_add_word(hash_add_word(0, address), 0);
}

static bool precedes(shared_address a, shared_address b)
{
    uintptr_t a_start = node_at(a)->touch.range.start, b_start = node_at(b)->touch.range.start;
    return a_start != b_start ? a_start < b_start : a < b;
}

static void include_child(struct node *node, shared_address address)
{
    if (!address)
        return;
    const struct node *child = node_at(address);
    if (child->subtree_end > node->subtree_end)
        node->subtree_end = child->subtree_end;
    node->subtree_manner.writes |= child->subtree_manner.writes;
    if (child->subtree_manner.element != node->subtree_manner.element)
        node->subtree_manner.element = 0;
}

static shared_address sum_up(shared_address address)
{
    struct node *node = node_at(address);
    node->subtree_end = node->touch.range.end;
    node->subtree_manner = node->touch.manner;
    include_child(node, node->left);
    include_child(node, node->right);
    return address;
}

/* Into what precedes the key, and the rest. */
static void split(shared_address root, shared_address key, shared_address *left,
                  shared_address *right)
{
    if (!root) {
        *left = *right = 0;
    } else if (precedes(root, key)) {
        split(node_at(root)->right, key, &node_at(root)->right, right);
        *left = sum_up(root);
    } else {
        split(node_at(root)->left, key, left, &node_at(root)->left);
        *right = sum_up(root);
    }
}

static shared_address merge(shared_address left, shared_address right)
{
    if (!left || !right)
        return left ? left : right;
    if (priority_of(left) > priority_of(right)) {
        node_at(left)->right = merge(node_at(left)->right, right);
        return sum_up(left);
    }
    node_at(right)->left = merge(left, node_at(right)->left);
    return sum_up(right);
}

static shared_address *child_towards(shared_address root, shared_address key)
{
    return precedes(key, root) ? &node_at(root)->left : &node_at(root)->right;
}

static shared_address insert(shared_address root, shared_address added)
{
    if (!root || priority_of(added) > priority_of(root)) {
        split(root, added, &node_at(added)->left, &node_at(added)->right);
        return sum_up(added);
    }
    shared_address *child = child_towards(root, added);
    *child = insert(*child, added);
    return sum_up(root);
}

static shared_address erase(shared_address root, shared_address erased)
{
    if (root == erased)
        return merge(node_at(root)->left, node_at(root)->right);
    shared_address *child = child_towards(root, erased);
    *child = erase(*child, erased);
    return sum_up(root);
}

static bool manners_conflict(struct touch_manner a, struct touch_manner b)
{
    return (a.writes || b.writes) && (!a.element || a.element != b.element);
}

static const struct touch *search(shared_address root, const struct touch *touch)
{
    const struct node *node = root ? node_at(root) : NULL;
    if (!node || node->subtree_end <= touch->range.start ||
        !manners_conflict(node->subtree_manner, touch->manner))
        return NULL;
    const struct touch *found = search(node->left, touch), *own = &node->touch;
    if (found || own->range.start >= touch->range.end)
        return found;
    if (own->range.end > touch->range.start && manners_conflict(own->manner, touch->manner))
        return own;
    return search(node->right, touch);
}

const struct touch *touches_find_conflict(const struct touches *touches, const struct touch *touch)
{
    return search(touches->root, touch);
}

void touches_add(struct touches *touches, const struct touch *touch, shared_address *chain)
{
    shared_address address =
        heap_require(heap_allocate(own_job, HEAP_RECORDS, sizeof(struct node), NODE_ANY));
    *node_at(address) = (struct node){.touch = *touch, .next_in_chain = *chain};
    *chain = address;
    touches->root = insert(touches->root, address);
    touches->count++;
}

void touches_remove(struct touches *touches, shared_address *chain)
{
    for (shared_address address; (address = *chain); touches->count--) {
        *chain = node_at(address)->next_in_chain;
        touches->root = erase(touches->root, address);
        heap_free(own_job, address, sizeof(struct node));
    }
}
