#include "rma/held_locks.h"

#include "rma/epoch.h"

static void add(struct wait_description *description, const struct win *win, int rank)
{
    if (description->held_lock_count < STATUS_LOCKS)
        description->held_locks[description->held_lock_count++] =
            (struct lock_name){win->comm->context, rank};
}

void held_locks_list(struct wait_description *description)
{
    for (uintptr_t index = 0; index < object_index_end(); index++) {
        const struct win *win = object_find(index, OBJECT_WIN);
        if (win && epoch_of(win) == EPOCH_LOCK_ALL && win->holds_all)
            add(description, win, LOCK_AT_EVERY_RANK);
        for (int rank = 0; win && rank < win->size; rank++)
            if (right_of(&win->targets[rank]) >= RIGHT_SHARED)
                add(description, win, rank);
    }
}
