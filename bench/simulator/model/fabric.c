#include "model/fabric.h"

enum { READS_PER_LATENCY = 4, LINES_PER_KIB = 1024 / LINE_BYTES };

void fabric_open(struct fabric *fabric, const struct hardware *hardware)
{
    int cores = hardware_cores(hardware), nodes = hardware_nodes(hardware);
    int l3s = cores / (int)hardware->cores_per_l3;
    *fabric = (struct fabric){.hardware = *hardware,
                              .cores = zeroed(cores, sizeof *fabric->cores),
                              .l3s = zeroed(l3s, sizeof *fabric->l3s),
                              .packages = zeroed(hardware->packages, sizeof *fabric->packages),
                              .nodes = zeroed(nodes, sizeof *fabric->nodes)};
    /* Real L3s do not include the L2s, so the two hold as much as their sum. */
    int64_t l3_kib = hardware->l3_kib + hardware->cores_per_l3 * hardware->l2_kib;
    for (int l3 = 0; l3 < l3s; l3++) {
        int package = l3 / (int)hardware->l3s_per_package;
        fabric->l3s[l3].cache =
            (struct cache){.l3 = l3, .package = package, .capacity = l3_kib * LINES_PER_KIB};
        fabric->packages[package].l3s |= bit(l3);
    }
    for (int core = 0; core < cores; core++) {
        struct cache *outer = &fabric->l3s[core / hardware->cores_per_l3].cache;
        fabric->cores[core].cache = (struct cache){.outer = outer,
                                                   .l3 = outer->l3,
                                                   .package = outer->package,
                                                   .node = core / (cores / nodes),
                                                   .capacity = hardware->l2_kib * LINES_PER_KIB};
    }
}

static bool is_remote(const struct fabric *fabric, const struct cache *cache, int node)
{
    return node / fabric->hardware.nodes_per_package != cache->package;
}

static ticks latency_of(const struct fabric *fabric, const struct copy *copy, enum count source)
{
    const struct hardware *hardware = &fabric->hardware;
    switch (source) {
    case COUNT_OWN_L3:
        return hardware->l3_hit;
    case COUNT_SAME_L3:
        return hardware->same_l3;
    case COUNT_SAME_PACKAGE:
        return hardware->same_package;
    case COUNT_OTHER_PACKAGE:
        return hardware->other_package;
    default:
        return hardware->memory + (is_remote(fabric, copy->cache, copy->page->node)
                                       ? hardware->other_package - hardware->same_package
                                       : 0);
    }
}

static enum count nearest_source(const struct fabric *fabric, const struct cache *cache,
                                 const struct line *line)
{
    if (line->l3s & bit(cache->l3))
        return line->holders ? COUNT_SAME_L3 : COUNT_OWN_L3;
    if (line->l3s & fabric->packages[cache->package].l3s)
        return COUNT_SAME_PACKAGE;
    return line->l3s ? COUNT_OTHER_PACKAGE : COUNT_MEMORY;
}

/* A write waits for every other holder to let go. */
static enum count farthest_source(const struct fabric *fabric, const struct copy *copy, int index)
{
    const struct line *line = &copy->page->lines[index];
    if (line->l3s & ~fabric->packages[copy->cache->package].l3s)
        return COUNT_OTHER_PACKAGE;
    if (line->l3s & ~bit(copy->cache->l3))
        return COUNT_SAME_PACKAGE;
    if (line->holders > (int)(copy->held >> index & 1))
        return COUNT_SAME_L3;
    return line->l3s ? COUNT_OWN_L3 : COUNT_MEMORY;
}

/* These three send lines over the links, and return the longest backlog on their way. */
static ticks carry_to_l3(struct fabric *fabric, const struct copy *copy, int index, ticks now)
{
    const struct hardware *hardware = &fabric->hardware;
    const struct cache *cache = copy->cache;
    struct package *package = &fabric->packages[cache->package];
    uint64_t anywhere = copy->page->lines[index].l3s, near = anywhere & package->l3s;
    ticks wait = link_use(&fabric->l3s[cache->l3].in, now, hardware->l3_in);
    if (anywhere) {
        struct l3 *supplier = &fabric->l3s[__builtin_ctzll(near ? near : anywhere)];
        wait = later(wait, link_use(&supplier->out, now, hardware->l3_out));
    } else {
        wait = later(wait, link_use(&fabric->nodes[copy->page->node], now, hardware->node));
    }
    if (anywhere ? !near : is_remote(fabric, cache, copy->page->node))
        wait = later(wait, link_use(&package->in, now, hardware->package_link));
    return wait;
}

static ticks carry_to_core(struct fabric *fabric, const struct copy *copy, int index, ticks now)
{
    struct link *port = &((struct private_cache *)copy->cache)->port;
    ticks wait = link_use(port, now, fabric->hardware.core_port);
    return copy->outer->held & bit(index) ? wait
                                          : later(wait, carry_to_l3(fabric, copy, index, now));
}

static ticks carry_to_memory(struct fabric *fabric, const struct cache *cache, int node, int lines,
                             ticks now)
{
    const struct hardware *hardware = &fabric->hardware;
    ticks wait = later(link_use(&fabric->l3s[cache->l3].out, now, lines * hardware->l3_out),
                       link_use(&fabric->nodes[node], now, lines * hardware->node));
    if (is_remote(fabric, cache, node))
        wait = later(wait, link_use(&fabric->packages[node / hardware->nodes_per_package].in, now,
                                    lines * hardware->package_link));
    return wait;
}

/* Nobody waits for what is written back, but it takes its share of the links. */
static void make_room(struct fabric *fabric, struct cache *cache, int lines, ticks now)
{
    for (; cache; cache = cache->outer)
        while (cache->lines + lines > cache->capacity) {
            int dirty_lines;
            const struct page *page = cache_evict(cache, &dirty_lines);
            if (dirty_lines)
                carry_to_memory(fabric, cache, page->node, dirty_lines, now);
        }
}

static struct turn *turn_of(struct fabric *fabric, const struct copy *copy, int index)
{
    uint64_t start = copy->page->key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    struct turn *turn = &fabric->l3s[copy->cache->l3].turns[(start + index) % L3_TURNS];
    if (turn->line != &copy->page->lines[index])
        *turn = (struct turn){&copy->page->lines[index], 0};
    return turn;
}

struct trip fabric_read(struct fabric *fabric, struct copy *copy, int index, ticks now)
{
    make_room(fabric, copy->cache, 1, now);
    struct line *line = &copy->page->lines[index];
    struct turn *turn = turn_of(fabric, copy, index);
    enum count source = nearest_source(fabric, copy->cache, line);
    bool is_local = source <= COUNT_SAME_L3;
    ticks latency = latency_of(fabric, copy, source);
    ticks start = later(later(now, line->written_at), is_local ? turn->at : line->next_read_at);
    ticks arrival = later(start, now + carry_to_core(fabric, copy, index, now)) + latency;
    if (is_local) {
        turn->at = start + latency / READS_PER_LATENCY;
    } else {
        line->next_read_at = start + latency / READS_PER_LATENCY;
        turn->at = arrival;
    }
    page_share_line(copy->page, index);
    copy_add_line(copy, index);
    if (line->holders == 1 && line->l3s == bit(copy->cache->l3))
        copy_own_line(copy, index);
    return (struct trip){arrival, latency, source};
}

static enum count distance_from_writer(const struct copy *copy, const struct line *line)
{
    const struct cache *one = copy->cache,
                       *other = copy->page->copies[line->last_in_queue - 1]->cache;
    if (one->package != other->package)
        return COUNT_OTHER_PACKAGE;
    return one->l3 != other->l3 ? COUNT_SAME_PACKAGE : COUNT_SAME_L3;
}

ticks fabric_latency_from_writer(const struct fabric *fabric, const struct copy *copy, int index)
{
    const struct line *line = &copy->page->lines[index];
    return line->last_in_queue ? latency_of(fabric, copy, distance_from_writer(copy, line)) : 0;
}

static struct trip join_queue(struct line *line, ticks ready, ticks latency, enum count source)
{
    line->queued_until = later(ready, later(line->queued_until, line->next_read_at)) + latency;
    return (struct trip){line->queued_until, latency, source};
}

struct trip fabric_ask_to_write(struct fabric *fabric, struct copy *copy, int index, ticks now)
{
    make_room(fabric, copy->cache, 1, now);
    struct line *line = &copy->page->lines[index];
    enum count source = farthest_source(fabric, copy, index);
    if (line->queued_until > now && line->last_in_queue)
        source = distance_from_writer(copy, line);
    ticks wait = copy->held & bit(index) ? 0 : carry_to_core(fabric, copy, index, now);
    line->last_in_queue = copy->place;
    return join_queue(line, now + wait, latency_of(fabric, copy, source), source);
}

void fabric_take(struct copy *copy, int index, struct trip trip)
{
    struct line *line = &copy->page->lines[index];
    line->written_at = later(line->written_at, trip.arrival);
    line->is_dirty = true;
    page_invalidate_line(copy->page, index, copy);
    copy_add_line(copy, index);
    copy_own_line(copy, index);
}

struct trip fabric_write_to_memory(struct fabric *fabric, struct copy *copy, int index, ticks now)
{
    struct line *line = &copy->page->lines[index];
    ticks wait = carry_to_memory(fabric, copy->cache, copy->page->node, 1, now);
    struct trip trip =
        join_queue(line, now + wait, latency_of(fabric, copy, COUNT_MEMORY), COUNT_MEMORY);
    line->written_at = trip.arrival;
    line->last_in_queue = 0;
    line->is_dirty = false;
    page_invalidate_line(copy->page, index, NULL);
    return trip;
}

void fabric_clear_page(struct fabric *fabric, struct copy *copy, ticks now)
{
    make_room(fabric, copy->cache, PAGE_LINES, now);
    for (int index = 0; index < PAGE_LINES; index++) {
        page_invalidate_line(copy->page, index, copy);
        copy_add_line(copy, index);
        copy_own_line(copy, index);
        copy->page->lines[index].is_dirty = true;
    }
}

void fabric_forget_page(struct page *page)
{
    for (int index = 0; index < PAGE_LINES; index++) {
        page_invalidate_line(page, index, NULL);
        page->lines[index] = (struct line){0};
    }
}
