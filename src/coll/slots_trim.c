#include "coll/slots_trim.h"

#include "coll/slots.h"
#include "shm/arena.h"
#include "shm/trim.h"

#include <pthread.h>

enum { CLEAN, CLEARING, FIRST_MARK };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list all_slots = {&all_slots, &all_slots};

static int64_t region_bytes(const struct slots *slots)
{
    return slots->own_region.end - slots->own_region.start;
}

/* Sleeps, since the thread that clears may need this very core. It holds the lock meanwhile. */
static uint64_t mark_after_clearing(struct slots_trim *trim)
{
    pthread_mutex_lock(&lock);
    uint64_t mark = atomic_load_explicit(&trim->mark, memory_order_relaxed);
    pthread_mutex_unlock(&lock);
    return mark;
}

void slots_trim_mark(struct coll_run *run)
{
    struct slots_trim *trim = &run->slots->trim;
    uint64_t own = FIRST_MARK + (uint64_t)run->ticket;
    uint64_t seen = atomic_load_explicit(&trim->mark, memory_order_relaxed);
    if (seen == own)
        return;
    if (!trim->sequence)
        trim->sequence = run->sequence;
    do {
        if (seen == CLEARING)
            seen = mark_after_clearing(trim);
        /* Pairs with the release of CLEAN, and with the acquire in trim_slots. */
    } while (!atomic_compare_exchange_strong_explicit(&trim->mark, &seen, own, memory_order_acq_rel,
                                                      memory_order_relaxed));
    if (seen == CLEAN)
        trim_note_growth(region_bytes(run->slots));
}

static uint64_t finished_by(const struct slots *slots, int member)
{
    /* Pairs with the release in slots_finish. */
    return atomic_load_explicit(&slots->controls[member]->finished.value, memory_order_acquire);
}

static bool is_idle(struct slots *slots, uint64_t mark)
{
    struct slots_trim *trim = &slots->trim;
    if (mark != trim->seen_mark) {
        /* Pairs with the release in run_end_turn. */
        uint32_t serving = atomic_load_explicit(&trim->sequence->serving, memory_order_acquire);
        trim->seen_mark = serving == mark - FIRST_MARK ? CLEAN : mark;
        trim->seen_step = finished_by(slots, slots->rank);
        return false;
    }
    for (int member = 0; member < slots->size; member++)
        if (finished_by(slots, member) < trim->seen_step)
            return false;
    return true;
}

static bool clear_if_due(struct slots *slots)
{
    struct slots_trim *trim = &slots->trim;
    uint64_t mark = trim->seen_mark;
    if (!trim->is_due ||
        !atomic_compare_exchange_strong_explicit(&trim->mark, &mark, CLEARING, memory_order_relaxed,
                                                 memory_order_relaxed))
        return false;
    arena_clear(own_job, slots->own->address.bulk_area + slots->own_region.start,
                region_bytes(slots));
    trim->seen_mark = CLEAN;
    atomic_store_explicit(&trim->mark, CLEAN, memory_order_release);
    return true;
}

static bool clear_all_due(void)
{
    bool has_cleared = false;
    pthread_mutex_lock(&lock);
    for (struct list *item = all_slots.next; item != &all_slots; item = item->next)
        has_cleared |= clear_if_due(CONTAINER_OF(item, struct slots, trim.item));
    pthread_mutex_unlock(&lock);
    return has_cleared;
}

static void trim_slots(struct slots *slots, struct trim_report *report)
{
    uint64_t mark = atomic_load_explicit(&slots->trim.mark, memory_order_acquire);
    slots->trim.is_due = mark != CLEAN && is_idle(slots, mark);
    if (slots->trim.is_due)
        report->remove_pages = clear_all_due;
    if (mark != CLEAN)
        report->held_bytes += region_bytes(slots);
}

static void trim_all_slots(struct trim_report *report, bool all)
{
    if (all) /* slots go whole, with their communicator or with the job */
        return;
    pthread_mutex_lock(&lock);
    for (struct list *item = all_slots.next; item != &all_slots; item = item->next)
        trim_slots(CONTAINER_OF(item, struct slots, trim.item), report);
    pthread_mutex_unlock(&lock);
}

void slots_trim_add(struct slots *slots)
{
    pthread_mutex_lock(&lock);
    list_append(&all_slots, &slots->trim.item);
    pthread_mutex_unlock(&lock);
    trim_add(trim_all_slots);
}

void slots_trim_remove(struct slots *slots)
{
    pthread_mutex_lock(&lock);
    list_remove(&slots->trim.item);
    pthread_mutex_unlock(&lock);
}
