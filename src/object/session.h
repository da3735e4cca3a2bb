/* What a session consists of. Opening and finalising one is in runtime/. */
#ifndef HEARTH_OBJECT_SESSION_H
#define HEARTH_OBJECT_SESSION_H

#include "object/comm.h"

struct session {
    struct object object;
    int thread_level;
    struct comm_extension *send_buffer; /* destroyed when the session is finalised */
};

struct session *session_create(int thread_level, struct errhandler *errhandler);
/* Ends the program's use of it. Its groups may outlive that, and keep the struct alive. */
void session_close(struct session *session);

/* These take NULL, which stands for the world model. */
void session_release(struct session *session);

static inline struct session *session_retain(struct session *session)
{
    if (session)
        object_retain(&session->object);
    return session;
}

#endif
