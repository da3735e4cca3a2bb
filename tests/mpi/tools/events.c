/* MPI_T events reach the callbacks that are safe enough, and otherwise count as dropped. */
/* ranks: 2 */
#include "tool_check.h"

enum { TAG = 77, LARGE = 1 << 20 };

/* What the callbacks of one registration saw. Only messages with TAG count. */
struct log {
    int events, frees;
    struct elements {
        int source, tag;
        MPI_Count bytes;
    } last;
    MPI_Count time;
    bool free_from_callback;
};

static MPI_Count dropped;

static void on_free(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *log)
{
    (void)registration, (void)safety;
    ((struct log *)log)->frees++;
}

static void on_event(MPI_T_event_instance event, MPI_T_event_registration registration,
                     MPI_T_cb_safety safety, void *data)
{
    struct log *log = data;
    int tag, source;
    CHECK_EQUAL(safety, MPI_T_CB_REQUIRE_MPI_RESTRICTED);
    CHECK_EQUAL(MPI_T_event_read(event, 3, &tag), MPI_T_ERR_INVALID_INDEX);
    OK(MPI_T_event_read(event, 1, &tag));
    if (tag != TAG)
        return;
    log->events++;
    OK(MPI_T_event_copy(event, &log->last));
    OK(MPI_T_event_get_timestamp(event, &log->time));
    OK(MPI_T_event_get_source(event, &source));
    CHECK_EQUAL(source, 0);
    if (log->free_from_callback) {
        OK(MPI_T_event_handle_free(registration, log, on_free));
        CHECK_EQUAL(log->frees, 0);
    }
}

static void on_dropped(MPI_Count count, MPI_T_event_registration registration, int source,
                       MPI_T_cb_safety safety, void *data)
{
    (void)registration, (void)source, (void)safety, (void)data;
    dropped += count;
}

static MPI_T_event_registration listen_to(const char *name, MPI_T_cb_safety safety, struct log *log)
{
    int index, count = 3;
    MPI_Datatype types[3];
    MPI_Aint displacements[3];
    MPI_T_event_registration registration;
    OK(MPI_T_event_get_index(name, &index));
    OK(MPI_T_event_get_info(index, NULL, NULL, NULL, types, displacements, &count, NULL, NULL, NULL,
                            NULL, NULL));
    CHECK(count == 3 && types[1] == MPI_INT && types[2] == MPI_COUNT && displacements[2] == 8);
    OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    OK(MPI_T_event_register_callback(registration, safety, MPI_INFO_NULL, log, on_event));
    OK(MPI_T_event_set_dropped_handler(registration, on_dropped));
    return registration;
}

static void check_no_hints(MPI_Info info)
{
    int keys;
    MPI_Info_get_nkeys(info, &keys);
    CHECK_EQUAL(keys, 0);
    MPI_Info_free(&info);
}

static void test_descriptions(MPI_T_event_registration registration)
{
    int sources;
    MPI_Count ticks;
    MPI_Info info;
    OK(MPI_T_source_get_num(&sources));
    OK(MPI_T_source_get_info(0, NULL, NULL, NULL, NULL, NULL, &ticks, NULL, &info));
    CHECK(sources == 1 && ticks == 1000000000);
    check_no_hints(info);
    OK(MPI_T_event_handle_set_info(registration, MPI_INFO_ENV));
    OK(MPI_T_event_handle_get_info(registration, &info));
    check_no_hints(info);
    OK(MPI_T_event_callback_set_info(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_ENV));
    OK(MPI_T_event_callback_get_info(registration, MPI_T_CB_REQUIRE_THREAD_SAFE, &info));
    check_no_hints(info);
}

/* The probe makes the message arrive before its receive. */
static void pass_unexpected(char *buffer, int bytes)
{
    if (world_rank == 1) {
        MPI_Send(buffer, bytes, MPI_BYTE, 0, TAG, MPI_COMM_WORLD);
        return;
    }
    MPI_Probe(1, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(buffer, bytes, MPI_BYTE, 1, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(void)
{
    struct log unexpected = {0}, matched = {0}, unsafe = {0}, once = {.free_from_callback = true};
    MPI_Count before, after;
    tool_start();
    MPI_T_event_registration kept =
        listen_to("unexpected_message", MPI_T_CB_REQUIRE_THREAD_SAFE, &unexpected);
    MPI_T_event_registration too_free =
        listen_to("unexpected_message", MPI_T_CB_REQUIRE_NONE, &unsafe);
    listen_to("unexpected_message", MPI_T_CB_REQUIRE_MPI_RESTRICTED, &once);
    listen_to("rendezvous_matched", MPI_T_CB_REQUIRE_MPI_RESTRICTED, &matched);
    OK(MPI_T_source_get_timestamp(0, &before));
    test_start();
    test_descriptions(kept);
    char *buffer = test_allocate(LARGE);
    pass_unexpected(buffer, LARGE);
    pass_unexpected(buffer, 100);
    free(buffer);
    OK(MPI_T_source_get_timestamp(0, &after));
    OK(MPI_T_event_handle_free(kept, &unexpected, on_free));
    OK(MPI_T_event_handle_free(too_free, NULL, NULL));
    CHECK_EQUAL(MPI_T_event_handle_free(kept, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQUAL(unexpected.frees, 1);
    if (world_rank == 0) {
        CHECK(unexpected.events == 2 && unexpected.last.source == 1 &&
              unexpected.last.bytes == 100);
        CHECK(before <= unexpected.time && unexpected.time <= after);
        CHECK(matched.events == 1 && matched.last.bytes == LARGE);
        CHECK(once.events == 1 && once.frees == 1);
        CHECK(unsafe.events == 0 && dropped >= 2);
    }
    OK(MPI_T_finalize());
    return test_finish();
}
