#include "shm/whereabouts.h"

#include "topo/sysfs.h"

#include <sys/syscall.h>
#include <unistd.h>

void whereabouts_note_node(void)
{
    struct rank_record *record = own_peer->record;
    unsigned node;
    if (record->place.node < 0 && own_job->header->node_count > 1 && !machine_is_described() &&
        syscall(SYS_getcpu, NULL, &node, NULL) == 0)
        atomic_store_explicit(&record->seen_node, (int32_t)node + 1, memory_order_relaxed);
}

/* These numbers lie above the launcher's, which need not be the kernel's. */
static int16_t present_object(enum level level)
{
    int object = sysfs_current_object(level);
    return (int16_t)(object < 0 ? -1 : MAX_IDS + object);
}

struct place whereabouts_look(void)
{
    struct place place = own_peer->record->place;
    if (machine_is_described())
        return place;
    whereabouts_note_node();
    place.node = (int16_t)whereabouts_node(own_peer);
    if (place.l3 < 0)
        place.l3 = present_object(LEVEL_L3);
    if (place.package < 0)
        place.package = present_object(LEVEL_PACKAGE);
    return place;
}
