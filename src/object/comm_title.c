#include "object/comm_title.h"

#include <stdio.h>

/* The low digits tell a job's communicators apart well enough. */
enum { NUMBERS_SHOWN = 2048 };

static int number_of(const struct comm *comm)
{
    return (int)((comm->context >> CONTEXT_NUMBER_SHIFT) % NUMBERS_SHOWN);
}

struct comm_title window_title(const struct comm *comm)
{
    struct comm_title title = comm_title(comm);
    if (!*comm->name)
        snprintf(title.text, sizeof title.text, "window #%d", number_of(comm));
    return title;
}

struct comm_title comm_title(const struct comm *comm)
{
    if (!comm)
        return (struct comm_title){"a freed communicator"};
    struct comm_title title;
    if (*comm->name)
        snprintf(title.text, sizeof title.text, "%s", comm->name);
    else if (comm->context == CONTEXT_BOOTSTRAP)
        snprintf(title.text, sizeof title.text, "a group of %d", comm->size);
    else if (comm_is_inter(comm))
        snprintf(title.text, sizeof title.text, "intercommunicator #%d", number_of(comm));
    else
        snprintf(title.text, sizeof title.text, "communicator #%d (size %d)", number_of(comm),
                 comm->size);
    return title;
}

struct comm_title context_title(uint64_t context)
{
    for (uintptr_t index = 0; index < object_index_end(); index++) {
        const struct comm *comm = object_find(index, OBJECT_COMM);
        if (comm && comm->context == context - context_traffic(context))
            return comm_title(comm);
    }
    return comm_title(NULL);
}
