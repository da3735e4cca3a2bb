/* Events, and their one source: the machine's monotonic clock. No call here takes any hint. */
#include "runtime/tool_events.h"
#include "api/tool.h"
#include "base/clock.h"
#include "object/info.h"

enum { SOURCES = 1 };

/* Every event has these elements. */
static const struct {
    MPI_Datatype type;
    size_t displacement, bytes;
} elements[] = {
    {MPI_INT, offsetof(struct event, source), sizeof(int)},
    {MPI_INT, offsetof(struct event, tag), sizeof(int)},
    {MPI_COUNT, offsetof(struct event, bytes), sizeof(MPI_Count)},
};

static void tell_no_hints(MPI_Info *info)
{
    TOOL_TELL(info, handle_of(info_create()));
}

static int api_t_source_get_num(int *num_sources)
{
    return tool_answer(num_sources, SOURCES);
}

static int api_t_source_get_info(int source_index, char *name, int *name_len, char *desc,
                                 int *desc_len, MPI_T_source_order *ordering,
                                 MPI_Count *ticks_per_second, MPI_Count *max_ticks, MPI_Info *info)
{
    TRY(tool_check_index(source_index, SOURCES));
    tool_tell_string(name, name_len, "messages");
    tool_tell_string(desc, desc_len, "The message engine, timed by the monotonic clock.");
    /* Threads may deliver events in another order than they stamped them. */
    TOOL_TELL(ordering, MPI_T_SOURCE_UNORDERED);
    TOOL_TELL(ticks_per_second, SECOND);
    TOOL_TELL(max_ticks, INT64_MAX);
    tell_no_hints(info);
    return MPI_SUCCESS;
}

static int api_t_source_get_timestamp(int source_index, MPI_Count *timestamp)
{
    TRY(tool_check_index(source_index, SOURCES));
    TRY(tool_check_pointer(timestamp));
    *timestamp = clock_now();
    return MPI_SUCCESS;
}

static int api_t_event_get_num(int *num_events)
{
    return tool_answer(num_events, EVENT_KINDS);
}

static int api_t_event_get_index(const char *name, int *event_index)
{
    return tool_find(tool_events, EVENT_KINDS, name, event_index);
}

/* *num_elements comes in as the length of the two arrays. */
static int api_t_event_get_info(int event_index, char *name, int *name_len, int *verbosity,
                                MPI_Datatype datatypes[], MPI_Aint displacements[],
                                int *num_elements, MPI_T_enum *enumtype, MPI_Info *info, char *desc,
                                int *desc_len, int *bind)
{
    TRY(tool_check_index(event_index, EVENT_KINDS));
    tool_tell_string(name, name_len, tool_events[event_index].name);
    tool_tell_string(desc, desc_len, tool_events[event_index].description);
    for (int i = 0; num_elements && i < (int)LENGTH_OF(elements); i++) {
        if (datatypes && i < *num_elements)
            datatypes[i] = elements[i].type;
        if (displacements && i < *num_elements)
            displacements[i] = (MPI_Aint)elements[i].displacement;
    }
    TOOL_TELL(num_elements, LENGTH_OF(elements));
    TOOL_TELL(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    TOOL_TELL(enumtype, MPI_T_ENUM_NULL);
    TOOL_TELL(bind, MPI_T_BIND_NO_OBJECT);
    tell_no_hints(info);
    return MPI_SUCCESS;
}

static int api_t_event_handle_alloc(int event_index, void *obj_handle, MPI_Info info,
                                    MPI_T_event_registration *registration)
{
    (void)obj_handle, (void)info;
    TRY(tool_check_index(event_index, EVENT_KINDS));
    TRY(tool_check_pointer(registration));
    *registration = subscription_create(event_index);
    return MPI_SUCCESS;
}

static int api_t_event_handle_free(MPI_T_event_registration registration, void *user_data,
                                   MPI_T_event_free_cb_function *function)
{
    return subscription_free(registration, function, user_data);
}

static int api_t_event_handle_set_info(MPI_T_event_registration registration, MPI_Info info)
{
    (void)info;
    return subscription_check(registration);
}

static int api_t_event_handle_get_info(MPI_T_event_registration registration, MPI_Info *info_used)
{
    TRY(subscription_check(registration));
    TRY(tool_check_pointer(info_used));
    tell_no_hints(info_used);
    return MPI_SUCCESS;
}

static int api_t_event_register_callback(MPI_T_event_registration registration,
                                         MPI_T_cb_safety cb_safety, MPI_Info info, void *user_data,
                                         MPI_T_event_cb_function *function)
{
    (void)info;
    return subscription_set_callback(registration, cb_safety, function, user_data);
}

static int api_t_event_callback_set_info(MPI_T_event_registration registration,
                                         MPI_T_cb_safety cb_safety, MPI_Info info)
{
    TRY(api_t_event_handle_set_info(registration, info));
    return subscription_check_safety(cb_safety);
}

static int api_t_event_callback_get_info(MPI_T_event_registration registration,
                                         MPI_T_cb_safety cb_safety, MPI_Info *info_used)
{
    TRY(subscription_check_safety(cb_safety));
    return api_t_event_handle_get_info(registration, info_used);
}

static int api_t_event_set_dropped_handler(MPI_T_event_registration registration,
                                           MPI_T_event_dropped_cb_function *function)
{
    return subscription_set_dropped_handler(registration, function);
}

static int open_instance(MPI_T_event_instance instance, const void *result,
                         const struct occurrence **occurrence)
{
    TRY(tool_check_pointer(result));
    *occurrence = (const struct occurrence *)instance;
    return instance ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE;
}

static int api_t_event_read(MPI_T_event_instance instance, int element_index, void *buffer)
{
    const struct occurrence *occurrence;
    TRY(open_instance(instance, buffer, &occurrence));
    TRY(tool_check_index(element_index, LENGTH_OF(elements)));
    memcpy(buffer, address_plus(&occurrence->event, (int64_t)elements[element_index].displacement),
           elements[element_index].bytes);
    return MPI_SUCCESS;
}

static int api_t_event_copy(MPI_T_event_instance instance, void *buffer)
{
    const struct occurrence *occurrence;
    TRY(open_instance(instance, buffer, &occurrence));
    memcpy(buffer, &occurrence->event, sizeof occurrence->event);
    return MPI_SUCCESS;
}

static int api_t_event_get_timestamp(MPI_T_event_instance instance, MPI_Count *event_timestamp)
{
    const struct occurrence *occurrence;
    TRY(open_instance(instance, event_timestamp, &occurrence));
    *event_timestamp = occurrence->nanoseconds;
    return MPI_SUCCESS;
}

static int api_t_event_get_source(MPI_T_event_instance instance, int *source_index)
{
    const struct occurrence *occurrence;
    TRY(open_instance(instance, source_index, &occurrence));
    *source_index = 0;
    return MPI_SUCCESS;
}

#include "entries/tool_events.inc"
