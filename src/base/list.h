/* Intrusive, circular, doubly linked lists. The list itself is a link that holds no element. */
#ifndef HEARTH_BASE_LIST_H
#define HEARTH_BASE_LIST_H

#include <stdbool.h>

struct list {
    struct list *next, *previous;
};

#define LIST_EMPTY_AT(list)                                                                        \
    {                                                                                              \
        &(list), &(list)                                                                           \
    }

static inline void list_init(struct list *list)
{
    list->next = list->previous = list;
}

static inline bool list_is_empty(const struct list *list)
{
    return list->next == list;
}

static inline void list_append(struct list *list, struct list *link)
{
    struct list *last = list->previous;
    link->next = list;
    link->previous = last;
    last->next = link;
    list->previous = link;
}

static inline void list_remove(struct list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

#endif
