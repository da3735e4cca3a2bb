#include "api/traffic_notes.h"

#include "base/cleanup.h"
#include "base/memory.h"

#include <stdlib.h>

_Atomic(struct object_note *) note_pages[OBJECT_INDEX_LIMIT / PAGE_NOTES];

static void free_pages(void)
{
    for (uintptr_t first = 0; first < object_index_end(); first += PAGE_NOTES) {
        struct object_note *page =
            atomic_exchange_explicit(&note_pages[first / PAGE_NOTES], NULL, memory_order_acquire);
        for (int i = 0; page && i < PAGE_NOTES; i++)
            free(page[i].plan);
        free(page);
    }
}

struct object_note *note_add_page(_Atomic(struct object_note *) *place)
{
    struct object_note *page = memory_zeroed(PAGE_NOTES, sizeof *page), *found = NULL;
    cleanup_add(free_pages);
    if (atomic_compare_exchange_strong_explicit(place, &found, page, memory_order_acq_rel,
                                                memory_order_acquire))
        return page;
    free(page);
    return found;
}
