/* Event callbacks, which are told a constant of the ABI. Their user data becomes a closure. */
#include "compat/closure.h"
#include "compat/glue.h"

static void tell_event(MPI_T_event_instance instance, MPI_T_event_registration registration,
                       MPI_T_cb_safety safety, void *state)
{
    const struct closure *closure = state;
    ((FOREIGN_T_event_cb_function *)closure->function)((void *)instance, (void *)registration,
                                                       callback_safety_constant_to_foreign(safety),
                                                       closure->context);
}

int FOREIGN_T_event_register_callback(FOREIGN_T_event_registration event_registration,
                                      FOREIGN_T_cb_safety cb_safety, FOREIGN_Info info,
                                      void *user_data,
                                      FOREIGN_T_event_cb_function *event_cb_function)
{
    void *closure = (void *)closure_of((any_function *)event_cb_function, user_data);
    return plain_T_event_register_callback(event_registration, cb_safety, info, closure,
                                           event_cb_function ? (void *)tell_event : NULL);
}
FOREIGN_EXPORT(T_event_register_callback)

static void tell_freed(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *state)
{
    const struct closure *closure = state;
    ((FOREIGN_T_event_free_cb_function *)closure->function)(
        (void *)registration, callback_safety_constant_to_foreign(safety), closure->context);
}

int FOREIGN_T_event_handle_free(FOREIGN_T_event_registration event_registration, void *user_data,
                                FOREIGN_T_event_free_cb_function *free_cb_function)
{
    void *closure = (void *)closure_of((any_function *)free_cb_function, user_data);
    return plain_T_event_handle_free(event_registration, closure,
                                     free_cb_function ? (void *)tell_freed : NULL);
}
FOREIGN_EXPORT(T_event_handle_free)

/* This one has no user data of its own: it gets that of the event's callback, if there is one. */
static void tell_dropped(MPI_Count count, MPI_T_event_registration registration, int source,
                         MPI_T_cb_safety safety, void *state)
{
    const struct closure *closure = state;
    ((FOREIGN_T_event_dropped_cb_function *)note_for(registration))(
        count, (void *)registration, source, callback_safety_constant_to_foreign(safety),
        closure ? closure->context : NULL);
}

int FOREIGN_T_event_set_dropped_handler(FOREIGN_T_event_registration event_registration,
                                        FOREIGN_T_event_dropped_cb_function *dropped_cb_function)
{
    if (dropped_cb_function)
        note_add(event_registration, (any_function *)dropped_cb_function);
    return plain_T_event_set_dropped_handler(event_registration,
                                             dropped_cb_function ? (void *)tell_dropped : NULL);
}
FOREIGN_EXPORT(T_event_set_dropped_handler)
