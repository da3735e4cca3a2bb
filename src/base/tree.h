/* The C library's balanced search tree, of pointers to items. An empty tree is NULL. */
#ifndef HEARTH_BASE_TREE_H
#define HEARTH_BASE_TREE_H

typedef int tree_order(const void *a, const void *b);

/* An item that equals the key, or NULL. */
void *tree_find(void *const *tree, const void *key, tree_order *order);
/* No equal item is there yet. Ends the job with a message if memory runs out. */
void tree_insert(void **tree, void *item, tree_order *order);
void tree_remove(void **tree, const void *key, tree_order *order);

#endif
