#include "tool/profile/trace.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "launch/text.h"
#include "tool/profile/document.h"
#include "tool/profile/labels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Viewers want ids that no other track has, and take 0 for the idle process. These end in the
 * rank's number, since Perfetto shows them beside the name. */
enum { IDS_PER_TRACK = 10000, NUMBERS_BYTES = 256 };

/* What all slices of a row have in common. */
struct row_text {
    shared_address row;
    char *start;
};

struct timeline {
    struct job *job;
    FILE *out;
    int64_t origin, arrow_count;
    struct message_end *ends;
    size_t end_count, end_room;

    /* Of the rank that is being written. */
    int rank, track_count;
    const struct rank_profile *profile;
    struct row_text *rows;
    size_t row_count;
    int64_t latest;
};

/* A trace has millions of numbers, and printf would take most of the time. */

static char *put_number(char *at, int64_t number)
{
    char digits[20], *first = digits + sizeof digits;
    uint64_t rest = max64(number, 0);
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    return mempcpy(at, first, digits + sizeof digits - first);
}

static char *put_microseconds(char *at, int64_t time)
{
    at = put_number(at, time / MICROSECOND);
    put_number(at, MICROSECOND + max64(time, 0) % MICROSECOND);
    *at = '.'; /* over the 1 that keeps the zeros */
    return at + strlen(".000");
}

static int track_id(int rank, int track)
{
    return (track + 1) * IDS_PER_TRACK + rank;
}

static char *put_place(char *at, const struct timeline *timeline, int rank, int track, int64_t time)
{
    at = put_number(stpcpy(at, ",\"pid\":"), track_id(rank, 0));
    at = put_number(stpcpy(at, ",\"tid\":"), track_id(rank, track));
    return put_microseconds(stpcpy(at, ",\"ts\":"), time - timeline->origin);
}

/* Frees the text. */
static char *quote(char *text)
{
    json_t *string = document_text(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    free(text);
    return quoted;
}

static char *describe_row(struct job *job, const struct profile_row *row)
{
    char *place = quote(label_of_place(job, job_at(job, row->site)));
    const struct profile_scope *on = profile_at(job, row->scope);
    bool is_world = on && strcmp(profile_text_at(job, on->name), "MPI_COMM_WORLD") == 0;
    char *scope = on && !is_world ? quote(label_of_scope(job, on)) : NULL;
    char *start =
        text_format(",\n{\"ph\":\"X\",\"name\":\"%s\",\"args\":{\"at\":%s%s%s",
                    profile_call_of(job, row), place, scope ? ",\"on\":" : "", scope ? scope : "");
    free(scope);
    free(place);
    return start;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row_text *a = left, *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

static void list_rows(struct timeline *timeline)
{
    timeline->row_count = 0;
    FOR_EACH_RECORD (profile_row, row, timeline->job, timeline->profile, PROFILE_ROWS) {
        timeline->rows =
            memory_resize(timeline->rows, timeline->row_count + 1, sizeof *timeline->rows);
        timeline->rows[timeline->row_count++] = (struct row_text){row->record.self, NULL};
    }
    if (timeline->row_count)
        qsort(timeline->rows, timeline->row_count, sizeof *timeline->rows, compare_rows);
}

static void write_call(struct timeline *timeline, const struct trace_event *event, int track)
{
    struct row_text *row = bsearch(&(struct row_text){event->call.row, NULL}, timeline->rows,
                                   timeline->row_count, sizeof *row, compare_rows);
    if (!row)
        return;
    if (!row->start)
        row->start = describe_row(timeline->job, job_at(timeline->job, row->row));
    char numbers[NUMBERS_BYTES], *at = numbers;
    if (event->bytes)
        at = put_number(stpcpy(at, ",\"bytes\":"), event->bytes);
    if (event->call.waited)
        at = put_microseconds(stpcpy(at, ",\"waited_us\":"), event->call.waited);
    if (event->count > 1)
        at = put_number(stpcpy(at, ",\"calls\":"), event->count);
    int64_t offset = timeline->profile->clock_offset;
    at = put_place(stpcpy(at, "}"), timeline, timeline->rank, track, event->began - offset);
    at = put_microseconds(stpcpy(at, ",\"dur\":"), event->call.ended - event->began);
    *at++ = '}';
    fputs_unlocked(row->start, timeline->out);
    fwrite_unlocked(numbers, 1, at - numbers, timeline->out);
    timeline->latest = max64(timeline->latest, event->call.ended - offset);
}

static void keep_end(struct timeline *timeline, const struct trace_event *event, int track)
{
    if (timeline->end_count == timeline->end_room) {
        timeline->end_room *= 2;
        timeline->ends = memory_resize(timeline->ends, timeline->end_room, sizeof *timeline->ends);
    }
    struct trace_message message = event->message;
    bool sends = event->kind == TRACE_SEND;
    timeline->ends[timeline->end_count] = (struct message_end){
        .context = message.context,
        .began = event->began,
        .shown_at = message.shown_at ? message.shown_at - timeline->profile->clock_offset : 0,
        .count = event->count,
        .position = (uint32_t)timeline->end_count,
        .tag = message.tag,
        .from = (int16_t)(sends ? timeline->rank : message.peer),
        .to = (int16_t)(sends ? message.peer : timeline->rank),
        .kind = (uint16_t)event->kind,
        .track = (uint16_t)track};
    timeline->end_count++;
}

static void write_chunk(struct timeline *timeline, const struct trace_chunk *chunk)
{
    timeline->track_count = (int)max64(timeline->track_count, chunk->track + 1);
    /* Pairs with the release in append. */
    int count = atomic_load_explicit(&chunk->count, memory_order_acquire);
    for (const struct trace_event *event = chunk->events; event < chunk->events + count; event++)
        (event->kind == TRACE_CALL ? write_call : keep_end)(timeline, event, chunk->track);
}

/* The list has the latest first. */
static void write_chunks(struct timeline *timeline)
{
    shared_address *chunks = NULL;
    size_t count = 0;
    FOR_EACH_RECORD (trace_chunk, chunk, timeline->job, timeline->profile, PROFILE_CHUNKS) {
        chunks = memory_resize(chunks, count + 1, sizeof *chunks);
        chunks[count++] = chunk->record.self;
    }
    while (count)
        write_chunk(timeline, job_at(timeline->job, chunks[--count]));
    free(chunks);
}

/* The call that a rank was ended in is what a hang's trace is opened for. With several threads it
 * is not known whose it was, so it gets a track of its own. */
static void write_open_call(struct timeline *timeline, int64_t now)
{
    const struct profile_row *row = profile_current_row(timeline->job, timeline->profile);
    int64_t began = tally_read(&timeline->profile->entered_at);
    if (!row || !began)
        return;
    int track = timeline->track_count > 1 ? timeline->track_count++ : 0;
    write_call(
        timeline,
        &(struct trace_event){.began = began,
                              .call = {now + timeline->profile->clock_offset, 0, row->record.self}},
        track);
}

static void write_names(const struct timeline *timeline)
{
    int rank = timeline->rank, id = track_id(rank, 0);
    fprintf(
        timeline->out,
        ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"rank %d\"}}"
        ",\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":%d,\"args\":{\"sort_index\":%d}}",
        id, rank, id, rank);
    for (int track = 0; track < timeline->track_count; track++)
        fprintf(timeline->out,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,"
                "\"args\":{\"name\":\"rank %d, thread %d\"}}",
                id, track_id(rank, track), rank, track);
}

static void write_drop_mark(const struct timeline *timeline, int64_t dropped)
{
    char place[NUMBERS_BYTES];
    *put_place(place, timeline, timeline->rank, 0, timeline->latest) = '\0';
    fprintf(timeline->out,
            ",\n{\"ph\":\"i\",\"s\":\"p\",\"cat\":\"mpi\",\"name\":\"%" PRId64
            " later events dropped\"%s}",
            dropped, place);
}

/* Returns the number of events that the rank dropped. */
static int64_t write_rank(struct timeline *timeline, int rank, int64_t now)
{
    timeline->rank = rank;
    timeline->track_count = 1;
    timeline->latest = timeline->origin;
    timeline->profile = profile_of_rank(timeline->job, rank);
    int64_t dropped = 0;
    if (timeline->profile) {
        list_rows(timeline);
        write_chunks(timeline);
        if ((dropped = tally_read(&timeline->profile->dropped_events)))
            write_drop_mark(timeline, dropped);
        write_open_call(timeline, now);
        while (timeline->row_count)
            free(timeline->rows[--timeline->row_count].start);
    }
    write_names(timeline);
    return dropped;
}

/* Each end is bound to the slice that encloses it. */
static void write_arrow(const struct message_end *send, const struct message_end *receive,
                        void *argument)
{
    struct timeline *timeline = argument;
    char text[2 * NUMBERS_BYTES], *at = text;
    timeline->arrow_count++;
    at = stpcpy(at, ",\n{\"ph\":\"s\",\"cat\":\"mpi\",\"name\":\"message\",\"id\":");
    at = put_place(put_number(at, timeline->arrow_count), timeline, send->from, send->track,
                   send->shown_at);
    at = stpcpy(at, "},\n{\"ph\":\"f\",\"bp\":\"e\",\"cat\":\"mpi\",\"name\":\"message\",\"id\":");
    at = put_place(put_number(at, timeline->arrow_count), timeline, receive->to, receive->track,
                   receive->shown_at);
    *at++ = '}';
    fwrite_unlocked(text, 1, at - text, timeline->out);
}

static int64_t earliest_start(struct job *job, int64_t now)
{
    for (int rank = 0; rank < job->header->size; rank++) {
        const struct rank_profile *profile = profile_of_rank(job, rank);
        if (profile)
            now = min64(now, tally_read(&profile->began) - profile->clock_offset);
    }
    return now;
}

int trace_write(struct job *job, const char *path)
{
    static char buffer[256 * KIB];
    int64_t now = clock_now() - clock_offset(), dropped = 0;
    struct timeline timeline = {.job = job, .origin = earliest_start(job, now), .end_room = KIB};
    TRY(output_open(path, &timeline.out));
    setvbuf(timeline.out, buffer, _IOFBF, sizeof buffer);
    timeline.ends = memory_resize(NULL, timeline.end_room, sizeof *timeline.ends);
    fprintf(timeline.out,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"rank 0\"}}",
            track_id(0, 0));
    for (int rank = 0; rank < job->header->size; rank++)
        dropped += write_rank(&timeline, rank, now);
    trace_pair_messages(timeline.ends, timeline.end_count, write_arrow, &timeline);
    fprintf(timeline.out, "\n],\"otherData\":{\"dropped_events\":%" PRId64 "}}\n", dropped);
    free(timeline.ends);
    free(timeline.rows);
    if (dropped)
        complain("the trace ends early: %" PRId64
                 " events were dropped, since a rank keeps %" PRId64
                 "; raise --trace-events, or leave parts out with MPI_Pcontrol",
                 dropped, job->header->trace_events);
    return output_close(path, timeline.out);
}
