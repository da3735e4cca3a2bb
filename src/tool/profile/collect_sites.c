/* Adds up the ranks' rows by site and by scope. A line that the compiler has copied is one site. */
#include "base/memory.h"
#include "launch/text.h"
#include "tool/profile/collection.h"
#include "tool/profile/labels.h"
#include "tool/profile/reading.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct site_share {
    int rank;
    struct usage usage;
};

struct site_total {
    json_t *json;
    struct usage usage;
    struct site_share *shares; /* in the order of the ranks */
    int share_count;
    int64_t *caused; /* by late rank; or NULL */
};

struct scope_total {
    json_t *json;
    struct usage usage;
    struct id_set members;
    bool is_named;
};

struct totals {
    struct job *job;
    json_t *positions; /* in the lists below, by each key that leads there */
    struct site_total *sites;
    struct scope_total *scopes;
    int site_count, scope_count;
};

/* -1 if the key has none. */
static int position_of(const struct totals *totals, const char *key)
{
    const json_t *position = json_object_get(totals->positions, key);
    return position ? (int)json_integer_value(position) : -1;
}

static void set_position(struct totals *totals, const char *key, int position)
{
    json_object_set_new_nocheck(totals->positions, key, json_integer(position));
}

static json_t *text_or_null(const char *text)
{
    return text ? document_text(text) : json_null();
}

static int add_site(struct totals *totals, const struct profile_site *site,
                    const struct symbol *symbol, const char *label)
{
    totals->sites = memory_resize(totals->sites, totals->site_count + 1, sizeof *totals->sites);
    totals->sites[totals->site_count] = (struct site_total){
        .json = json_pack("{so so so so so so sI}", "call", document_text(site->call), "place",
                          document_text(label), "function", text_or_null(symbol->function), "file",
                          text_or_null(symbol->source), "line",
                          index_or_null(symbol->line > 0 ? symbol->line : -1), "module",
                          text_or_null(site->place ? symbol->module : NULL), "offset",
                          (json_int_t)symbol->offset)};
    return totals->site_count++;
}

static struct site_total *find_site(struct totals *totals, const struct profile_row *row)
{
    const struct profile_site *site = job_at(totals->job, row->site);
    char by_address[80];
    snprintf(by_address, sizeof by_address, "%s %" PRIx64, site->call, site->place);
    int position = position_of(totals, by_address);
    if (position < 0) {
        const struct symbol *symbol = symbol_of_site(totals->job, site);
        char *label = label_of_place(totals->job, site);
        char *by_line = text_format("%s at %s in %s", site->call, label,
                                    symbol->source ? symbol->source : symbol->module);
        if ((position = position_of(totals, by_line)) < 0)
            position = add_site(totals, site, symbol, label);
        set_position(totals, by_line, position);
        set_position(totals, by_address, position);
        free(by_line);
        free(label);
    }
    return &totals->sites[position];
}

static int add_scope(struct totals *totals, const struct profile_scope *scope, const char *label)
{
    static const char *const kinds[] = {
        [SCOPE_COMMUNICATOR] = "communicator", [SCOPE_WINDOW] = "window", [SCOPE_FILE] = "file"};
    totals->scopes = memory_resize(totals->scopes, totals->scope_count + 1, sizeof *totals->scopes);
    totals->scopes[totals->scope_count] = (struct scope_total){
        .json = json_pack("{ss so}", "kind", kinds[scope->kind], "name", document_text(label))};
    return totals->scope_count++;
}

/* Members may have made an object at different sites, and it may have been named since. */
static int merge_scope(struct totals *totals, const struct profile_scope *scope)
{
    char *label = label_of_scope(totals->job, scope);
    char *by_context = text_format("%d %" PRIx64 " context %" PRIx64, scope->kind,
                                   scope->members_hash, scope->context);
    char *by_label =
        text_format("%d %" PRIx64 " label %s", scope->kind, scope->members_hash, label);
    bool is_named = *profile_text_at(totals->job, scope->name);
    int position = position_of(totals, by_context);
    if (position < 0)
        position = position_of(totals, by_label);
    if (position < 0)
        position = add_scope(totals, scope, label);
    struct scope_total *total = &totals->scopes[position];
    if (is_named && !total->is_named)
        json_object_set_new(total->json, "name", document_text(label));
    total->is_named |= is_named;
    for (int i = 0; i < scope->peer_count; i++)
        if (scope->peers[i] >= 0)
            id_set_add(&total->members, scope->peers[i]);
    set_position(totals, by_context, position);
    set_position(totals, by_label, position);
    free(by_label);
    free(by_context);
    free(label);
    return position;
}

static struct scope_total *find_scope(struct totals *totals, const struct profile_row *row)
{
    char key[32];
    snprintf(key, sizeof key, "scope %" PRIx64, row->scope);
    int position = position_of(totals, key);
    if (position < 0) {
        position = merge_scope(totals, job_at(totals->job, row->scope));
        set_position(totals, key, position);
    }
    return &totals->scopes[position];
}

static void add_row(struct totals *totals, int rank, const struct profile_row *row,
                    struct usage usage)
{
    struct site_total *site = find_site(totals, row);
    if (!site->share_count || site->shares[site->share_count - 1].rank != rank) {
        site->shares = memory_resize(site->shares, site->share_count + 1, sizeof *site->shares);
        site->shares[site->share_count++] = (struct site_share){.rank = rank};
    }
    usage_add(&site->shares[site->share_count - 1].usage, usage);
    usage_add(&site->usage, usage);
    if (!row->scope)
        return;
    struct scope_total *scope = find_scope(totals, row);
    usage_add(&scope->usage, usage);
    id_set_add(&scope->members, rank); /* an intercommunicator lists only the other group */
}

static void add_rank(struct totals *totals, const struct collection *collection, int rank,
                     int64_t *caused)
{
    const struct rank_profile *profile = counters_of(collection, rank);
    FOR_EACH_RECORD (profile_row, row, totals->job, profile, PROFILE_ROWS)
        if (tally_read(&row->count))
            add_row(totals, rank, row, usage_of_row(collection, profile, row));
    FOR_EACH_RECORD (profile_delay, delay, totals->job, profile, PROFILE_DELAYS) {
        struct site_total *site = find_site(totals, job_at(totals->job, delay->row));
        if (!site->caused)
            site->caused = memory_zeroed(collection->size, sizeof *site->caused);
        site->caused[delay->late_rank] += tally_read(&delay->time);
        caused[delay->late_rank] += tally_read(&delay->time);
    }
}

/* Lists side by side, since an object for each rank and site would be many times as large. */
static json_t *describe_shares(const struct site_total *site)
{
    json_t *ranks = json_array(), *counts = json_array(), *times = json_array();
    json_t *waits = json_array(), *bytes = json_array();
    for (const struct site_share *share = site->shares; share < site->shares + site->share_count;
         share++) {
        json_array_append_new(ranks, json_integer(share->rank));
        json_array_append_new(counts, json_integer(share->usage.count));
        json_array_append_new(times, json_seconds(share->usage.time));
        json_array_append_new(waits, json_seconds(share->usage.waited));
        json_array_append_new(bytes, json_integer(share->usage.bytes));
    }
    return json_pack("{so so so so so}", "rank", ranks, "count", counts, "seconds", times,
                     "wait_seconds", waits, "bytes", bytes);
}

/* Uses up `caused`. */
static json_t *describe_late_ranks(int64_t *caused, int size)
{
    enum { MOST_LATE_RANKS = 16 };
    json_t *late = json_array();
    for (int listed = 0; caused && listed < MOST_LATE_RANKS; listed++) {
        int latest = 0;
        for (int rank = 1; rank < size; rank++)
            latest = caused[rank] > caused[latest] ? rank : latest;
        if (!caused[latest])
            break;
        json_array_append_new(
            late, json_pack("{si so}", "rank", latest, "seconds", json_seconds(caused[latest])));
        caused[latest] = 0;
    }
    return late;
}

static json_t *describe_sites(const struct totals *totals, int size)
{
    json_t *sites = json_array();
    for (struct site_total *site = totals->sites; site < totals->sites + totals->site_count;
         site++) {
        usage_write(site->json, site->usage);
        json_object_set_new(site->json, "late_ranks", describe_late_ranks(site->caused, size));
        json_object_set_new(site->json, "by_rank", describe_shares(site));
        json_array_append_new(sites, site->json);
        free(site->shares);
        free(site->caused);
    }
    return list_sort(sites, "seconds");
}

static json_t *describe_scopes(const struct totals *totals)
{
    json_t *scopes = json_array();
    char list[ID_LIST_BYTES];
    for (struct scope_total *scope = totals->scopes; scope < totals->scopes + totals->scope_count;
         scope++) {
        json_object_set_new(scope->json, "ranks",
                            json_string(id_set_format(&scope->members, list, sizeof list)));
        usage_write(scope->json, scope->usage);
        json_array_append_new(scopes, scope->json);
    }
    return list_sort(scopes, "seconds");
}

void collect_sites(const struct collection *collection)
{
    struct totals totals = {.job = collection->job, .positions = json_object()};
    int64_t *caused = memory_zeroed(collection->size, sizeof *caused);
    for (int rank = 0; rank < collection->size; rank++)
        add_rank(&totals, collection, rank, caused);
    for (int rank = 0; rank < collection->size; rank++)
        json_object_set_new(json_array_get(collection->ranks, rank), "caused_wait_seconds",
                            json_seconds(caused[rank]));
    json_object_set_new(collection->document, "sites", describe_sites(&totals, collection->size));
    json_object_set_new(collection->document, "communicators", describe_scopes(&totals));
    json_decref(totals.positions);
    free(totals.sites);
    free(totals.scopes);
    free(caused);
}
