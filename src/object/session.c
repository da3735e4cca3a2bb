#include "object/session.h"

#include "base/memory.h"
#include "object/errhandler.h"

#include <stdlib.h>

struct session *session_create(int thread_level, struct errhandler *errhandler)
{
    struct session *session = memory_zeroed(1, sizeof *session);
    session->thread_level = thread_level;
    errhandler_assign(&session->object, errhandler);
    object_register(&session->object, OBJECT_SESSION);
    return session;
}

void session_close(struct session *session)
{
    if (session->send_buffer)
        session->send_buffer->destroy(session->send_buffer);
    session->send_buffer = NULL;
    object_unregister(&session->object);
    errhandler_assign(&session->object, NULL);
    session_release(session);
}

void session_release(struct session *session)
{
    if (session && object_release(&session->object))
        free(session);
}
