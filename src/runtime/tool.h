/* The tool interface: whether it is open, and the catalogue of what a tool can see.
 *
 * Control variables are the rows of setting_table. Performance variables are the message engine's
 * statistics (tool_counters.h), and events are those of observe/events.h (tool_events.h). The index
 * that a tool uses is the position in the table or the enum. Functions that return int return
 * MPI_SUCCESS or an MPI_T_ERR_ code, which never goes to an error handler. */
#ifndef HEARTH_RUNTIME_TOOL_H
#define HEARTH_RUNTIME_TOOL_H

#include "observe/events.h"
#include "p2p/statistics.h"

/* These nest. The last close frees whatever the tool has not. */
int tool_open(void);
int tool_close(void);
int tool_check_open(void);

/* Whether the tool came before MPI started, and so was offered the settings as writable. */
bool tool_came_early(void);
/* Whether it is still that early. */
bool tool_can_change_settings(void);

enum tool_category {
    CATEGORY_ROOT, /* holds all the others */
    CATEGORY_SETTINGS,
    CATEGORY_MATCHING,
    CATEGORY_TRANSFERS,
    CATEGORY_WAITING,
    CATEGORIES,
};

struct tool_item {
    const char *name, *description;
    enum tool_category category;
    int variable_class; /* of a performance variable */
};

extern const struct tool_item tool_categories[CATEGORIES];
extern const struct tool_item tool_counters[STATISTICS];
extern const struct tool_item tool_events[EVENT_KINDS];

/* For a call that takes an index among `count` items. */
int tool_check_index(int index, int count);
int tool_find(const struct tool_item *items, int count, const char *name, int *index);

#endif
