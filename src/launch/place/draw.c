/* Objects are headings, and cores are boxes. A rank appears beside the first heading whose CPUs are
 * exactly its own, or else in the box of each core that it may use.
 *
 *     package 0
 *       numa 0, 16.0 GiB: ranks 0,2
 *         l3cache 0
 *                 +-----+-----+
 *           cpus  | 0,4 | 1,5 |
 *           ranks | 1   | 3   |
 *                 +-----+-----+
 */
#include "launch/place/show.h"

#include "base/memory.h"
#include "launch/text.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_WIDTH = 100, CELL_BYTES = 24, HEADINGS = 3 };

struct drawing {
    const struct plan *plan;
    FILE *out;
    enum level headings[HEADINGS]; /* outermost first */
    bool has_kinds;                /* of core */
    struct id_set slow_cpus;
    struct id_set drawn_nodes;
    bool *is_drawn;  /* by rank */
    bool *is_chosen; /* by rank: those for the next list */
};

struct box {
    char cpus[CELL_BYTES], ranks[CELL_BYTES];
    const char *kind;
    int width;
};

/* Ranks can be too many for an id_set. */
static void list_chosen(const struct drawing *drawing, char *text, size_t room)
{
    size_t used = 0;
    *text = '\0';
    for (int first = 0, last; first < drawing->plan->size && used < room; first = last + 1) {
        last = first;
        if (!drawing->is_chosen[first])
            continue;
        while (last + 1 < drawing->plan->size && drawing->is_chosen[last + 1])
            last++;
        used += snprintf(text + used, room - used, "%s%d", used ? "," : "", first);
        if (last > first && used < room)
            used += snprintf(text + used, room - used, "-%d", last);
    }
    if (used >= room)
        memcpy(text + room - sizeof "...", "...", sizeof "...");
}

static void end_heading(struct drawing *drawing, const struct id_set *cpus)
{
    char ranks[PAGE_WIDTH];
    for (int rank = 0; rank < drawing->plan->size; rank++) {
        drawing->is_chosen[rank] =
            !drawing->is_drawn[rank] && id_set_equals(plan_cpus(drawing->plan, rank), cpus);
        drawing->is_drawn[rank] |= drawing->is_chosen[rank];
    }
    list_chosen(drawing, ranks, sizeof ranks);
    if (*ranks)
        fprintf(drawing->out, ": rank%s %s", strpbrk(ranks, ",-") ? "s" : "", ranks);
    fputc('\n', drawing->out);
}

static struct box make_box(struct drawing *drawing, int core)
{
    struct box box;
    struct id_set cpus = machine_cpus_of(&drawing->plan->machine, LEVEL_CORE, core);
    for (int rank = 0; rank < drawing->plan->size; rank++) {
        struct id_set shared = cpus;
        id_set_intersect(&shared, plan_cpus(drawing->plan, rank));
        drawing->is_chosen[rank] = !drawing->is_drawn[rank] && id_set_next(&shared, -1) >= 0;
    }
    box.kind = id_set_includes(&drawing->slow_cpus, &cpus) ? "E" : "P";
    id_set_format(&cpus, box.cpus, sizeof box.cpus);
    list_chosen(drawing, box.ranks, sizeof box.ranks);
    box.width = (int)max64((int64_t)strlen(box.cpus), (int64_t)strlen(box.ranks));
    return box;
}

static void draw_row(const struct drawing *drawing, int indent, const struct box *boxes, int count)
{
    static const char dashes[CELL_BYTES + 2] = "-------------------------";
    static const char *const labels[] = {"", "cpus", "kind", "ranks", ""};
    for (size_t line = 0; line < LENGTH_OF(labels); line++) {
        bool is_border = !*labels[line];
        if ((line == 2 && !drawing->has_kinds) || (line == 3 && !drawing->plan->size))
            continue;
        fprintf(drawing->out, "%*s%-6s%c", indent, "", labels[line], is_border ? '+' : '|');
        for (const struct box *box = boxes; box < boxes + count; box++)
            if (is_border)
                fprintf(drawing->out, "%.*s+", box->width + 2, dashes);
            else
                fprintf(drawing->out, " %-*s |", box->width,
                        line == 1   ? box->cpus
                        : line == 2 ? box->kind
                                    : box->ranks);
        fputc('\n', drawing->out);
    }
}

static void draw_cores(struct drawing *drawing, int indent, const struct id_set *cpus)
{
    struct id_set cores = machine_objects_of(&drawing->plan->machine, LEVEL_CORE, cpus);
    struct box boxes[PAGE_WIDTH];
    int count = 0, width = 0, room = PAGE_WIDTH - indent - (int)strlen("ranks |");
    FOR_EACH_ID (core, &cores) {
        struct box box = make_box(drawing, core);
        if (width + box.width + 3 > room) {
            draw_row(drawing, indent, boxes, count);
            count = width = 0;
        }
        boxes[count++] = box;
        width += box.width + 3;
    }
    draw_row(drawing, indent, boxes, count);
}

static void write_node_size(const struct drawing *drawing, int id)
{
    const struct machine *machine = &drawing->plan->machine;
    for (int i = 0; i < machine->node_count; i++)
        if (machine->nodes[i].id == id && machine->nodes[i].bytes)
            fprintf(drawing->out, ", %.1f GiB", (double)machine->nodes[i].bytes / MIB / KIB);
}

/* A node with no CPUs of its own goes under the innermost heading that has all its usable ones. */
static bool lies_at(const struct drawing *drawing, int depth, const struct numa_node *node,
                    const struct id_set *cpus)
{
    const struct machine *machine = &drawing->plan->machine;
    struct id_set near = node->near_cpus;
    id_set_intersect(&near, &machine->usable);
    if (node->has_cpus || id_set_has(&drawing->drawn_nodes, node->id) || !id_set_count(&near) ||
        !id_set_includes(cpus, &near))
        return false;
    for (int inner = depth + 1; inner < HEADINGS && drawing->headings[inner - 1] != LEVEL_NUMA;
         inner++) {
        struct id_set objects = machine_objects_of(machine, drawing->headings[inner], &near);
        if (id_set_count(&objects) == 1)
            return false;
    }
    return true;
}

static void draw_memory_nodes(struct drawing *drawing, int depth, int indent,
                              const struct id_set *cpus)
{
    const struct machine *machine = &drawing->plan->machine;
    for (const struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++)
        if (lies_at(drawing, depth, node, cpus)) {
            id_set_add(&drawing->drawn_nodes, node->id);
            fprintf(drawing->out, "%*snuma %d", indent, "", node->id);
            write_node_size(drawing, node->id);
            fputs(", memory only\n", drawing->out);
        }
}

static void draw_objects(struct drawing *drawing, int depth, int indent,
                         const struct id_set *within)
{
    if (depth == HEADINGS) {
        draw_cores(drawing, indent, within);
        return;
    }
    const struct machine *machine = &drawing->plan->machine;
    enum level level = drawing->headings[depth];
    struct id_set objects = machine_objects_of(machine, level, within);
    FOR_EACH_ID (object, &objects) {
        struct id_set cpus = machine_cpus_of(machine, level, object);
        id_set_intersect(&cpus, within);
        fprintf(drawing->out, "%*s%s %d", indent, "", level_names[level], object);
        if (level == LEVEL_NUMA)
            write_node_size(drawing, object);
        end_heading(drawing, &cpus);
        draw_memory_nodes(drawing, depth, indent + 2, &cpus);
        draw_objects(drawing, depth + 1, indent + 2, &cpus);
    }
    struct id_set rest = machine_cpus_of(machine, level, -1);
    id_set_intersect(&rest, within);
    if (id_set_count(&rest))
        draw_objects(drawing, depth + 1, indent, &rest);
}

/* A node may span packages or be a part of one L3: whatever there are fewer of goes outside. */
static void order_headings(struct drawing *drawing)
{
    const struct machine *machine = &drawing->plan->machine;
    enum level *headings = drawing->headings;
    for (int pass = 0; pass < HEADINGS; pass++)
        for (int i = 1; i < HEADINGS; i++)
            if (machine_count(machine, headings[i]) < machine_count(machine, headings[i - 1])) {
                enum level outer = headings[i];
                headings[i] = headings[i - 1];
                headings[i - 1] = outer;
            }
}

static void draw_other_nodes(const struct drawing *drawing)
{
    const struct machine *machine = &drawing->plan->machine;
    struct id_set drawn = machine_objects_of(machine, LEVEL_NUMA, &machine->usable);
    id_set_unite(&drawn, &drawing->drawn_nodes);
    for (int i = 0; i < machine->node_count; i++)
        if (!id_set_has(&drawn, machine->nodes[i].id)) {
            fprintf(drawing->out, "  numa %d", machine->nodes[i].id);
            write_node_size(drawing, machine->nodes[i].id);
            fputs(machine->nodes[i].has_cpus ? ", no usable CPU\n" : ", memory only\n",
                  drawing->out);
        }
}

/* A line for each policy that some rank has. */
static void draw_memory(struct drawing *drawing)
{
    const struct plan *plan = drawing->plan;
    char policy[PAGE_WIDTH], ranks[PAGE_WIDTH];
    memset(drawing->is_drawn, false, plan->size);
    for (int first = 0; first < plan->size; first++) {
        if (drawing->is_drawn[first])
            continue;
        const struct memory_policy *own = plan_memory(plan, first);
        for (int rank = 0; rank < plan->size; rank++) {
            const struct memory_policy *other = plan_memory(plan, rank);
            drawing->is_chosen[rank] =
                other->mode == own->mode && id_set_equals(&other->nodes, &own->nodes);
            drawing->is_drawn[rank] |= drawing->is_chosen[rank];
        }
        memory_policy_format(own, policy, sizeof policy);
        list_chosen(drawing, ranks, sizeof ranks);
        fprintf(drawing->out, "memory %s%s: rank%s %s\n", policy,
                own == &plan->inherited && own->mode ? " (inherited)" : "",
                strpbrk(ranks, ",-") ? "s" : "", ranks);
    }
}

void plan_draw(const struct plan *plan, FILE *out)
{
    const struct machine *machine = &plan->machine;
    struct drawing drawing = {.plan = plan,
                              .out = out,
                              .headings = {LEVEL_PACKAGE, LEVEL_NUMA, LEVEL_L3},
                              .slow_cpus = machine_slow_cpus(machine),
                              .is_drawn = memory_zeroed(plan->size, sizeof(bool)),
                              .is_chosen = memory_zeroed(plan->size, sizeof(bool))};
    for (int i = 0; i < machine->thread_count; i++)
        drawing.has_kinds |= machine->threads[i].speed != machine->threads[0].speed;
    int cores = machine_count(machine, LEVEL_CORE), threads = id_set_count(&machine->usable);
    fprintf(out, "%smachine, %d usable core%s, %d hardware thread%s",
            machine->is_simulated ? "simulated " : "", cores, plural(cores), threads,
            plural(threads));
    end_heading(&drawing, &machine->usable);
    order_headings(&drawing);
    draw_objects(&drawing, 0, 2, &machine->usable);
    draw_other_nodes(&drawing);
    if (plan->memory || plan->inherited.mode != MEMORY_DEFAULT)
        draw_memory(&drawing);
    if (plan->size && !plan->cpus)
        fputs("Ranks are not bound: the kernel places them.\n", out);
    free(drawing.is_drawn);
    free(drawing.is_chosen);
}
