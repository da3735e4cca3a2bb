#include "tool/profile/trace.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "launch/text.h"
#include "tool/profile/document.h"
#include "tool/profile/labels.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Viewers want ids that no other track has, and take 0 for the idle process. These end in the
 * rank's number, since Perfetto shows them beside the name. */
enum { IDS_PER_TRACK = 10000, NUMBERS_BYTES = 256, BLOCK_BYTES = 256 * KIB };

/* What all slices of a row have in common. */
struct row_text {
    shared_address row;
    char *start;
    size_t length;
};

/* Two threads write the file, in blocks of whole events. Viewers take those in any order. */
struct block {
    FILE *out;
    char *text;
    size_t used, room;
};

struct timeline {
    struct job *job;
    struct block block;
    int64_t origin;

    /* Of the rank that is being written. */
    int rank, track_count;
    const struct rank_profile *profile;
    struct row_text *rows;
    size_t row_count;
    int64_t latest;
};

struct arrows {
    struct job *job;
    struct block block;
    int64_t origin, count;
    struct message_end *ends;
    size_t end_count, end_room;
};

static void block_flush(struct block *block)
{
    if (block->used)
        fwrite(block->text, 1, block->used, block->out);
    block->used = 0;
}

/* Where an event of at most `bytes` goes. */
static char *block_reserve(struct block *block, size_t bytes)
{
    if (block->used + bytes > block->room) {
        block_flush(block);
        block->room = max64(BLOCK_BYTES, (int64_t)bytes);
        block->text = memory_resize(block->text, block->room, 1);
    }
    return block->text + block->used;
}

static void block_commit(struct block *block, const char *end)
{
    block->used = end - block->text;
}

/* A trace has millions of numbers, and printf would take most of the time. */

static char triples[1000][4]; /* "000" to "999" */

static void fill_triples(void)
{
    for (unsigned i = 0; i < LENGTH_OF(triples); i++)
        snprintf(triples[i], sizeof triples[i], "%03u", i);
}

/* These may spoil the three bytes after what they put. */
static inline char *put_triple(char *at, uint64_t number, int zeros_left_out)
{
    memcpy(at, (const char *)triples + number * sizeof *triples + zeros_left_out, sizeof *triples);
    return at + 3 - zeros_left_out;
}

static char *put_number(char *at, int64_t number)
{
    uint64_t rest = max64(number, 0), groups[6];
    int count = 0;
    for (; rest >= 1000; rest /= 1000)
        groups[count++] = rest % 1000;
    at = put_triple(at, rest, (rest < 10) + (rest < 100));
    while (count)
        at = put_triple(at, groups[--count], 0);
    return at;
}

static char *put_microseconds(char *at, int64_t time)
{
    at = put_number(at, time / MICROSECOND);
    *at++ = '.';
    return put_triple(at, max64(time, 0) % MICROSECOND, 0);
}

static int track_id(int rank, int track)
{
    return (track + 1) * IDS_PER_TRACK + rank;
}

static char *put_place(char *at, int rank, int track, int64_t time)
{
    at = put_number(stpcpy(at, ",\"pid\":"), track_id(rank, 0));
    at = put_number(stpcpy(at, ",\"tid\":"), track_id(rank, track));
    return put_microseconds(stpcpy(at, ",\"ts\":"), time);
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
        timeline->rows[timeline->row_count++] = (struct row_text){.row = row->record.self};
    }
    if (timeline->row_count)
        qsort(timeline->rows, timeline->row_count, sizeof *timeline->rows, compare_rows);
}

static void write_call(struct timeline *timeline, const struct trace_event *event, int track)
{
    struct row_text *row = bsearch(&(struct row_text){.row = event->call.row}, timeline->rows,
                                   timeline->row_count, sizeof *row, compare_rows);
    if (!row)
        return;
    if (!row->start) {
        row->start = describe_row(timeline->job, job_at(timeline->job, row->row));
        row->length = strlen(row->start);
    }
    char *at = block_reserve(&timeline->block, row->length + NUMBERS_BYTES);
    at = mempcpy(at, row->start, row->length);
    if (event->bytes)
        at = put_number(stpcpy(at, ",\"bytes\":"), event->bytes);
    if (event->call.waited)
        at = put_microseconds(stpcpy(at, ",\"waited_us\":"), event->call.waited);
    if (event->count > 1)
        at = put_number(stpcpy(at, ",\"calls\":"), event->count);
    int64_t offset = timeline->profile->clock_offset;
    at =
        put_place(stpcpy(at, "}"), timeline->rank, track, event->began - offset - timeline->origin);
    at = put_microseconds(stpcpy(at, ",\"dur\":"), event->call.ended - event->began);
    *at++ = '}';
    block_commit(&timeline->block, at);
    timeline->latest = max64(timeline->latest, event->call.ended - offset);
}

static void write_chunk(struct timeline *timeline, const struct trace_chunk *chunk)
{
    timeline->track_count = (int)max64(timeline->track_count, chunk->track + 1);
    /* Pairs with the release in append. */
    int count = atomic_load_explicit(&chunk->count, memory_order_acquire);
    for (const struct trace_event *event = chunk->events; event < chunk->events + count; event++)
        if (event->kind == TRACE_CALL)
            write_call(timeline, event, chunk->track);
}

/* Oldest first, up to a NULL; from malloc. */
static const struct trace_chunk **chunks_of(struct job *job, const struct rank_profile *profile)
{
    size_t count = 0;
    const struct trace_chunk *latest = profile_first(job, profile, PROFILE_CHUNKS);
    for (const struct trace_chunk *at = latest; at; at = profile_at(job, at->record.next))
        count++;
    const struct trace_chunk **chunks = memory_zeroed(count + 1, sizeof(void *));
    for (const struct trace_chunk *at = latest; count; at = profile_at(job, at->record.next))
        chunks[--count] = at;
    return chunks;
}

static void write_chunks(struct timeline *timeline)
{
    const struct trace_chunk **chunks = chunks_of(timeline->job, timeline->profile);
    for (size_t i = 0; chunks[i]; i++)
        write_chunk(timeline, chunks[i]);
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
        timeline->block.out,
        ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"rank %d\"}}"
        ",\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":%d,\"args\":{\"sort_index\":%d}}",
        id, rank, id, rank);
    for (int track = 0; track < timeline->track_count; track++)
        fprintf(timeline->block.out,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,"
                "\"args\":{\"name\":\"rank %d, thread %d\"}}",
                id, track_id(rank, track), rank, track);
}

static void write_drop_mark(const struct timeline *timeline, int64_t dropped)
{
    char place[NUMBERS_BYTES];
    *put_place(place, timeline->rank, 0, timeline->latest - timeline->origin) = '\0';
    fprintf(timeline->block.out,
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
        block_flush(&timeline->block);
        while (timeline->row_count)
            free(timeline->rows[--timeline->row_count].start);
    }
    write_names(timeline);
    return dropped;
}

static void keep_end(struct arrows *arrows, int rank, int64_t clock_offset,
                     const struct trace_event *event, int track)
{
    if (arrows->end_count == arrows->end_room) {
        arrows->end_room *= 2;
        arrows->ends = memory_resize(arrows->ends, arrows->end_room, sizeof *arrows->ends);
    }
    struct trace_message message = event->message;
    bool sends = event->kind == TRACE_SEND;
    arrows->ends[arrows->end_count] =
        (struct message_end){.context = message.context,
                             .began = event->began,
                             .shown_at = message.shown_at ? message.shown_at - clock_offset : 0,
                             .count = event->count,
                             .position = (uint32_t)arrows->end_count,
                             .tag = message.tag,
                             .from = (int16_t)(sends ? rank : message.peer),
                             .to = (int16_t)(sends ? message.peer : rank),
                             .kind = (uint16_t)event->kind,
                             .track = (uint16_t)track};
    arrows->end_count++;
}

static void keep_ends(struct arrows *arrows, int rank, const struct rank_profile *profile)
{
    const struct trace_chunk **chunks = chunks_of(arrows->job, profile);
    for (const struct trace_chunk **chunk = chunks; *chunk; chunk++) {
        /* Pairs with the release in append. */
        int count = atomic_load_explicit(&(*chunk)->count, memory_order_acquire);
        for (int i = 0; i < count; i++)
            if ((*chunk)->events[i].kind != TRACE_CALL)
                keep_end(arrows, rank, profile->clock_offset, &(*chunk)->events[i],
                         (*chunk)->track);
    }
    free(chunks);
}

/* Each end is bound to the slice that encloses it. */
static void write_arrow(const struct message_end *send, const struct message_end *receive,
                        void *argument)
{
    struct arrows *arrows = argument;
    char *at = block_reserve(&arrows->block, (size_t)2 * NUMBERS_BYTES);
    arrows->count++;
    at = stpcpy(at, ",\n{\"ph\":\"s\",\"cat\":\"mpi\",\"name\":\"message\",\"id\":");
    at = put_place(put_number(at, arrows->count), send->from, send->track,
                   send->shown_at - arrows->origin);
    at = stpcpy(at, "},\n{\"ph\":\"f\",\"bp\":\"e\",\"cat\":\"mpi\",\"name\":\"message\",\"id\":");
    at = put_place(put_number(at, arrows->count), receive->to, receive->track,
                   receive->shown_at - arrows->origin);
    *at++ = '}';
    block_commit(&arrows->block, at);
}

static void *write_arrows(void *argument)
{
    struct arrows *arrows = argument;
    arrows->ends = memory_resize(NULL, arrows->end_room = KIB, sizeof *arrows->ends);
    for (int rank = 0; rank < arrows->job->header->size; rank++) {
        const struct rank_profile *profile = profile_of_rank(arrows->job, rank);
        if (profile)
            keep_ends(arrows, rank, profile);
    }
    trace_pair_messages(arrows->ends, arrows->end_count, write_arrow, arrows);
    block_flush(&arrows->block);
    free(arrows->block.text);
    free(arrows->ends);
    return NULL;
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

/* Returns the number of events that the ranks dropped. */
static int64_t write_events(struct job *job, FILE *out)
{
    int64_t now = clock_now() - clock_offset(), origin = earliest_start(job, now), dropped = 0;
    struct timeline timeline = {.job = job, .block.out = out, .origin = origin};
    struct arrows arrows = {.job = job, .block.out = out, .origin = origin};
    fill_triples();
    pthread_t thread;
    bool has_thread = pthread_create(&thread, NULL, write_arrows, &arrows) == 0;
    for (int rank = 0; rank < job->header->size; rank++)
        dropped += write_rank(&timeline, rank, now);
    if (has_thread)
        pthread_join(thread, NULL);
    else
        write_arrows(&arrows);
    free(timeline.block.text);
    free(timeline.rows);
    return dropped;
}

int trace_write(struct job *job, const char *path)
{
    FILE *out;
    TRY(output_open(path, &out));
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"rank 0\"}}",
            track_id(0, 0));
    int64_t dropped = write_events(job, out);
    fprintf(out, "\n],\"otherData\":{\"dropped_events\":%" PRId64 "}}\n", dropped);
    if (dropped)
        complain("the trace ends early: %" PRId64
                 " events were dropped, since a rank keeps %" PRId64
                 "; raise --trace-events, or leave parts out with MPI_Pcontrol",
                 dropped, job->header->trace_events);
    return output_close(path, out);
}
