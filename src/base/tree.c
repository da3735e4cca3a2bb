#include "base/tree.h"

#include "base/error.h"

#include <search.h>

void *tree_find(void *const *tree, const void *key, tree_order *order)
{
    void **found = tfind(key, tree, order);
    return found ? *found : NULL;
}

void tree_insert(void **tree, void *item, tree_order *order)
{
    if (!tsearch(item, tree, order))
        die("out of memory; use less in the program, or raise `ulimit -v` or `ulimit -d`");
}

void tree_remove(void **tree, const void *key, tree_order *order)
{
    tdelete(key, tree, order);
}
