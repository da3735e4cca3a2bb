#include "launch/place/default.h"

#include "base/memory.h"

#include <stdlib.h>

/* The levels that a cell's cores have in common. */
enum {
    IN_MACHINE = 0,
    IN_PACKAGE = 1 << LEVEL_PACKAGE,
    IN_NODE = IN_PACKAGE | 1 << LEVEL_NUMA,
    IN_L3 = IN_PACKAGE | 1 << LEVEL_L3,
    IN_L3_AND_NODE = IN_L3 | IN_NODE,
};

struct cell {
    int first, end; /* in layout.threads */
    int cores;
    int ranks;
    int node, package; /* the first cell of each, which keeps its count */
    int ranks_in_node, ranks_in_package;
};

struct layout {
    struct plan *plan;
    int *widths; /* by rank: the cores that it wants */
    int total_width;
    bool is_threaded, is_pinned;
    bool is_dense;            /* it wants more than half of the cores */
    bool by_hwthreads;        /* the widths count those */
    struct hwthread *threads; /* the free ones, in the topology's order */
    int thread_count;
    struct cell *cells;
    int cell_count, cell_levels;
    int next_rank;
};

static bool have_in_common(const struct hwthread *a, const struct hwthread *b, int levels)
{
    for (int level = 0; level < LEVELS; level++)
        if (levels >> level & 1 && a->object[level] != b->object[level])
            return false;
    return true;
}

static bool starts_core(const struct layout *layout, int row)
{
    return !row ||
           !have_in_common(&layout->threads[row - 1], &layout->threads[row], 1 << LEVEL_CORE);
}

static int count_cores(const struct machine *machine, const struct id_set *cpus)
{
    struct id_set cores = machine_objects_of(machine, LEVEL_CORE, cpus);
    return id_set_count(&cores);
}

/* Ranks whose threads nobody has counted divide the cores that the others leave. */
static void choose_widths(struct layout *layout, int cores)
{
    const struct plan *plan = layout->plan;
    int open_ranks = 0;
    for (int rank = 0; rank < plan->size; rank++) {
        struct threading threads = plan->threads[rank];
        bool is_open = !threads.count && (threads.is_openmp || threads.are_pinned);
        layout->widths[rank] = is_open ? 0 : (int)max64(1, threads.count);
        layout->total_width += layout->widths[rank];
        open_ranks += is_open;
        layout->is_pinned |= threads.are_pinned;
        layout->is_threaded |= is_open || threads.count > 1 || threads.are_pinned;
    }
    int each = open_ranks ? (int)max64(1, (cores - layout->total_width) / open_ranks) : 0;
    for (int rank = 0; rank < plan->size; rank++)
        if (!layout->widths[rank])
            layout->widths[rank] = each;
    layout->total_width += each * open_ranks;
}

static int narrowed_width(const struct layout *layout, int rank, int cores)
{
    int size = layout->plan->size;
    return 1 + (layout->widths[rank] - 1) * (int)max64(0, cores - size) /
                   (int)max64(1, layout->total_width - size);
}

/* With more threads than cores, ranks still get whole cores, unless only parts of cores give every
 * thread a CPU. */
static void narrow_widths(struct layout *layout, int cores)
{
    int size = layout->plan->size, cpus = id_set_count(&layout->plan->machine.usable);
    for (int rank = 0; rank < size && layout->total_width <= cpus; rank++)
        layout->by_hwthreads |=
            narrowed_width(layout, rank, cores) * (size > cores ? 1 : cpus / cores) <
            layout->widths[rank];
    if (layout->by_hwthreads)
        return;
    int total = 0;
    for (int rank = 0; rank < size; rank++)
        total += layout->widths[rank] = narrowed_width(layout, rank, cores);
    layout->total_width = total;
    layout->is_threaded &= size <= cores || layout->is_pinned;
}

/* The least loaded cores that are enough. With several nodes, their memory matters more than the
 * cores' speed. Returns the greatest load among them. */
static int list_free_threads(struct layout *layout, int wanted)
{
    const struct machine *machine = &layout->plan->machine;
    struct id_set cpus = load_cpus_up_to(&layout->plan->load, machine, 0);
    int load = 0;
    while (load < MOST_LOAD && count_cores(machine, &cpus) < wanted)
        cpus = load_cpus_up_to(&layout->plan->load, machine, ++load);
    struct id_set fast = cpus, slow = machine_slow_cpus(machine);
    id_set_subtract(&fast, &slow);
    if (machine->node_count == 1 && !layout->is_dense && count_cores(machine, &fast) >= wanted)
        cpus = fast;
    for (int i = 0; i < machine->thread_count; i++)
        if (id_set_has(&cpus, machine->threads[i].cpu))
            layout->threads[layout->thread_count++] = machine->threads[i];
    return load;
}

static void begin_cell(struct layout *layout, int row)
{
    int index = layout->cell_count++;
    struct cell *cell = &layout->cells[index];
    const struct hwthread *thread = &layout->threads[row];
    *cell = (struct cell){.first = row, .node = index, .package = index};
    if (index && have_in_common(thread - 1, thread, IN_NODE))
        cell->node = cell[-1].node;
    if (index && have_in_common(thread - 1, thread, IN_PACKAGE))
        cell->package = cell[-1].package;
}

/* Returns how many ranks of this width the cells hold. */
static int make_cells(struct layout *layout, int levels, int width)
{
    layout->cell_count = 0;
    layout->cell_levels = levels;
    for (int row = 0; row < layout->thread_count; row++) {
        if (!row || !have_in_common(&layout->threads[row - 1], &layout->threads[row], levels))
            begin_cell(layout, row);
        layout->cells[layout->cell_count - 1].end = row + 1;
        layout->cells[layout->cell_count - 1].cores += starts_core(layout, row);
    }
    int room = 0;
    for (int i = 0; i < layout->cell_count; i++)
        room += layout->cells[i].cores / width;
    return room;
}

static bool has_one_width(const struct layout *layout)
{
    for (int rank = 1; rank < layout->plan->size; rank++)
        if (layout->widths[rank] != layout->widths[0])
            return false;
    return !layout->by_hwthreads;
}

/* The smallest cells that hold all ranks. */
static void choose_cells(struct layout *layout)
{
    static const int choices[] = {IN_L3_AND_NODE, IN_NODE, IN_PACKAGE};
    int width = layout->widths[0];
    for (size_t i = 0; i < LENGTH_OF(choices) && has_one_width(layout); i++)
        if (make_cells(layout, choices[i], width) >= layout->plan->size || width == 1)
            return;
    make_cells(layout, IN_MACHINE, width);
}

/* Jobs that cannot see each other's claims, as in two containers, then still tend to differ. */
static int first_cell(const struct layout *layout)
{
    for (int i = 0; i < layout->cell_count && !layout->is_dense; i++)
        for (int row = layout->cells[i].first; row < layout->cells[i].end; row++)
            if (layout->threads[row].cpu == layout->plan->first_cpu)
                return i;
    return 0;
}

/* 0 while the cell has cores for one more rank, and then how full that would make it. */
static double overload(const struct layout *layout, const struct cell *cell)
{
    if ((cell->ranks + 1) * layout->widths[0] <= cell->cores)
        return 0;
    return (double)(cell->ranks + 1) / (cell->end - cell->first);
}

static bool is_emptier(const struct layout *layout, const struct cell *a, const struct cell *b)
{
    const struct cell *cells = layout->cells;
    if (overload(layout, a) != overload(layout, b))
        return overload(layout, a) < overload(layout, b);
    if (cells[a->node].ranks_in_node != cells[b->node].ranks_in_node)
        return cells[a->node].ranks_in_node < cells[b->node].ranks_in_node;
    if (cells[a->package].ranks_in_package != cells[b->package].ranks_in_package)
        return cells[a->package].ranks_in_package < cells[b->package].ranks_in_package;
    return a->ranks != b->ranks ? a->ranks < b->ranks : a->cores > b->cores;
}

static void deal_ranks(struct layout *layout)
{
    int first = first_cell(layout);
    for (int rank = 0; rank < layout->plan->size; rank++) {
        struct cell *best = &layout->cells[first];
        for (int i = 1; i < layout->cell_count; i++) {
            struct cell *cell = &layout->cells[(first + i) % layout->cell_count];
            if (is_emptier(layout, cell, best))
                best = cell;
        }
        best->ranks++;
        layout->cells[best->node].ranks_in_node++;
        layout->cells[best->package].ranks_in_package++;
    }
}

static int row_in_machine(const struct machine *machine, int cpu)
{
    int row = 0;
    while (machine->threads[row].cpu != cpu)
        row++;
    return row;
}

/* All usable CPUs of these cells, free or not. */
static void share_cells(struct layout *layout, const struct cell *first, const struct cell *end,
                        int ranks)
{
    const struct machine *machine = &layout->plan->machine;
    const struct hwthread *threads = machine->threads;
    struct id_set cpus = {0};
    for (const struct cell *cell = first; cell < end; cell++) {
        const struct hwthread *own = &layout->threads[cell->first];
        int row = row_in_machine(machine, own->cpu);
        int last = row_in_machine(machine, layout->threads[cell->end - 1].cpu);
        while (row > 0 && have_in_common(&threads[row - 1], own, layout->cell_levels))
            row--;
        for (; row < machine->thread_count; row++)
            if (have_in_common(&threads[row], own, layout->cell_levels))
                id_set_add(&cpus, threads[row].cpu);
            else if (row > last)
                break;
    }
    id_set_intersect(&cpus, &machine->usable);
    while (ranks-- > 0)
        layout->plan->cpus[layout->next_rank++] = cpus;
}

/* In proportion to the ranks' widths, by cores if there are enough. */
static void divide_cells(struct layout *layout, const struct cell *first, const struct cell *end,
                         int ranks)
{
    int64_t total = 0, before = 0, units = 0;
    for (int i = 0; i < ranks; i++)
        total += layout->widths[layout->next_rank + i];
    for (const struct cell *cell = first; cell < end; cell++)
        units += cell->cores;
    bool by_cores = !layout->by_hwthreads && units >= ranks;
    if (!by_cores)
        units = end[-1].end - first->first;
    for (; ranks-- > 0; before += layout->widths[layout->next_rank++]) {
        int64_t from = before * units / total;
        int64_t to = max64(from + 1, (before + layout->widths[layout->next_rank]) * units / total);
        for (int row = first->first, unit = -1; row < end[-1].end; row++) {
            unit += !by_cores || starts_core(layout, row);
            if (unit >= from && unit < to)
                id_set_add(&layout->plan->cpus[layout->next_rank], layout->threads[row].cpu);
        }
    }
}

static void seat_ranks(struct layout *layout, const struct cell *first, const struct cell *end,
                       int ranks)
{
    if (ranks)
        (layout->is_threaded ? divide_cells : share_cells)(layout, first, end, ranks);
}

/* The cell after the package, node or cell that `cell` starts. */
static const struct cell *next_group(const struct layout *layout, const struct cell *cell,
                                     const struct cell *end, int levels)
{
    const struct hwthread *first = &layout->threads[cell->first];
    do
        cell++;
    while (cell < end && have_in_common(first, &layout->threads[cell->first], levels));
    return cell;
}

static int ranks_in(const struct cell *cell, const struct cell *end)
{
    int ranks = 0;
    for (; cell < end; cell++)
        ranks += cell->ranks;
    return ranks;
}

/* Whether each group at this depth could hold one rank, and none has been dealt more. */
static bool has_groups_to_spare(const struct layout *layout, const struct cell *cell,
                                const struct cell *end, int levels, int *groups)
{
    bool has_room = true;
    *groups = 0;
    for (const struct cell *next; cell < end; cell = next, ++*groups) {
        next = next_group(layout, cell, end, levels);
        int cores = 0;
        for (const struct cell *each = cell; each < next; each++)
            cores += each->cores;
        has_room &= ranks_in(cell, next) <= 1 && cores >= layout->widths[0];
    }
    return has_room;
}

/* Seats the ranks that these cells were dealt. Where there are more packages, nodes or cells than
 * ranks, each rank gets several: threads that nobody announced can then use the whole machine. */
static void spread_ranks(struct layout *layout,
                         const struct cell *cell, // NOLINT(misc-no-recursion)
                         const struct cell *end, size_t depth)
{
    static const int depths[] = {IN_PACKAGE, IN_NODE, IN_L3_AND_NODE};
    int ranks = ranks_in(cell, end), groups;
    if (ranks <= 1 || end - cell == 1) {
        seat_ranks(layout, cell, end, ranks);
    } else if (has_groups_to_spare(layout, cell, end, depths[depth], &groups)) {
        for (int i = 0, group = 0; i < ranks; i++) {
            const struct cell *first = cell;
            for (; group < (i + 1) * groups / ranks; group++)
                cell = next_group(layout, cell, end, depths[depth]);
            seat_ranks(layout, first, cell, 1);
        }
    } else {
        for (const struct cell *next; cell < end; cell = next) {
            next = next_group(layout, cell, end, depths[depth]);
            spread_ranks(layout, cell, next, depth + 1);
        }
    }
}

/* Two ranks mostly talk to each other, and another L3 is several times as far. */
static bool seat_pair(struct layout *layout, int levels)
{
    make_cells(layout, levels, 1);
    int first = first_cell(layout);
    const struct cell *best = &layout->cells[first];
    for (int i = 1; i < layout->cell_count; i++)
        if (layout->cells[(first + i) % layout->cell_count].cores > best->cores)
            best = &layout->cells[(first + i) % layout->cell_count];
    if (best->cores >= 2)
        seat_ranks(layout, best, best + 1, 2);
    return best->cores >= 2;
}

static bool is_plain_pair(const struct layout *layout)
{
    const struct plan *plan = layout->plan;
    return plan->size == 2 && layout->total_width == 2;
}

static void place_ranks(struct layout *layout)
{
    if (is_plain_pair(layout) && (seat_pair(layout, IN_L3_AND_NODE) || seat_pair(layout, IN_L3)))
        return;
    choose_cells(layout);
    deal_ranks(layout);
    const struct cell *end = layout->cells + layout->cell_count;
    if (!layout->is_dense)
        spread_ranks(layout, layout->cells, end, 0);
    for (const struct cell *cell = layout->cells; layout->is_dense && cell < end; cell++)
        seat_ranks(layout, cell, cell + 1, cell->ranks);
}

/* Spread threads claim their rank's whole binding, so it keeps only a core for each, evenly spaced,
 * and leaves the rest to other jobs. */
static void thin_out(struct plan *plan, int rank)
{
    struct threading threads = plan->threads[rank];
    if (threads.pattern != PINNED_SPREAD || !threads.count)
        return;
    struct id_set cores = machine_objects_of(&plan->machine, LEVEL_CORE, &plan->cpus[rank]);
    struct id_set kept = {0};
    int core_count = id_set_count(&cores), index = 0, taken = 0;
    FOR_EACH_ID (core, &cores) {
        if (index++ < taken * core_count / threads.count)
            continue;
        struct id_set cpus = machine_cpus_of(&plan->machine, LEVEL_CORE, core);
        id_set_unite(&kept, &cpus);
        taken++;
    }
    id_set_intersect(&plan->cpus[rank], &kept);
}

static void forget_idle_binding(struct plan *plan)
{
    for (int rank = 0; rank < plan->size; rank++)
        if (!id_set_equals(&plan->cpus[rank], &plan->machine.usable))
            return;
    free(plan->cpus);
    plan->cpus = NULL;
}

void default_place(struct plan *plan)
{
    const struct machine *machine = &plan->machine;
    int cores = machine_count(machine, LEVEL_CORE);
    struct layout layout = {.plan = plan,
                            .widths = memory_zeroed(plan->size, sizeof *layout.widths),
                            .threads = memory_zeroed(machine->thread_count, sizeof *layout.threads),
                            .cells = memory_zeroed(machine->thread_count, sizeof *layout.cells)};
    choose_widths(&layout, cores);
    int wanted = (int)min64(layout.total_width, cores);
    layout.is_dense = 2 * layout.total_width > cores;
    if (layout.total_width > cores)
        narrow_widths(&layout, cores);
    bool is_busy = list_free_threads(&layout, wanted) > 0;
    /* A small job on a busy machine does best where the kernel finds a gap. */
    if (layout.is_pinned || (plan->size > 1 && (layout.is_dense || !is_busy))) {
        plan->cpus = memory_zeroed(plan->size, sizeof *plan->cpus);
        place_ranks(&layout);
        for (int rank = 0; rank < plan->size; rank++)
            thin_out(plan, rank);
        forget_idle_binding(plan);
    }
    free(layout.widths);
    free(layout.threads);
    free(layout.cells);
}
