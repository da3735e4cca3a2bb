/* A launcher's *door*: a Unix socket with an abstract name, made of the job's id. A rank that has
 * inherited the job's file and variables, and is the first MPI program to use them, never needs it.
 * Any other process asks there, once, what it is to the job. launch/run/admission.c answers.
 *
 * Anyone may dial an abstract name, so each end checks the other's user. */
#ifndef HEARTH_SHM_DOOR_H
#define HEARTH_SHM_DOOR_H

#include "base/compiler.h"

/* The name of the launcher's process that answers, and that all ranks descend from. It is its own,
 * so that `killall mpiexec` leaves it to clear up. */
#define SUPERVISOR_NAME "hearth-keeper"

enum door_wish {
    DOOR_IDENTIFY, /* the HEARTH_ variables of the rank that the caller was started for */
    DOOR_JOIN,     /* the file of a job in which the caller can be `rank` */
    DOOR_OPEN,     /* the file of the door's own job */
};

struct door_request {
    uint32_t version; /* SEGMENT_VERSION */
    int32_t wish, rank;
    int32_t has_inherited_file; /* which no child of an MPI process has */
};

enum door_decision {
    DOOR_GRANTED,
    DOOR_ALONE,    /* the caller is no rank, but a program that one has started */
    DOOR_STRANGER, /* this launcher did not start it */
    DOOR_REFUSED,
};

struct door_answer {
    int32_t decision;
    int32_t is_later_program;
    /* The reason for a refusal; or variables, each ending in a zero, and then an empty one. */
    char text[16 * KIB];
};

/* A listening socket that never blocks, or -1. */
int door_listen(uint64_t id);
/* Sends `file` along unless it is -1. */
void door_reply(int caller, const struct door_answer *answer, int file);

/* NULL if nobody answers; otherwise the caller frees it. Sets *file to the descriptor that came
 * along, or -1. Unless `supervisor` is 0, only that process is asked. Another user grants
 * nothing. */
struct door_answer *door_ask(uint64_t id, int supervisor, struct door_request request, int *file);

/* Finds a door of a job that process `creator` made, by listing the machine's sockets: calls
 * `visit` for each until it returns true. */
bool door_visit_those_of(int creator, bool (*visit)(uint64_t id, void *argument), void *argument);

#endif
