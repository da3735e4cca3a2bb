#include "launch/place/mapping.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/text.h"

#include <stdlib.h>

struct unit {
    int id, speed;
    int group; /* the object that holds it, of those that ranks are numbered over; from 1 */
    int pile;
    int turn; /* spreads a pile's ranks over the objects that they will be bound to */
};

struct pile {
    struct unit *units;
    int unit_count;
    int capacity; /* in ranks */
    int dealt;
};

/* A rank's share: the nth of its pile. */
struct seat {
    int pile, nth;
    int turn, group; /* its rank follows from these, if ranks are numbered in turns */
};

struct deal {
    const struct machine *machine;
    const struct placement_request *request;
    const struct id_set *cpus; /* to deal from */
    struct target map, bind;   /* with the defaults filled in */
    enum level unit_level;
    int units_per_rank;
    struct unit *units;
    struct pile *piles;
    int unit_count, pile_count;
    int capacity;
};

static bool is_level(struct target target, enum level level)
{
    return target.kind == TARGET_LEVEL && target.level == level;
}

static void fill_in_defaults(struct deal *deal)
{
    const struct placement_request *request = deal->request;
    deal->map = request->map.kind == TARGET_UNSAID ? request->bind : request->map;
    deal->bind = request->bind.kind == TARGET_SHARE ? (struct target){0} : request->bind;
    deal->units_per_rank = (int)max64(1, request->cores_per_rank);
    bool by_threads = request->counts_hwthreads || is_level(deal->map, LEVEL_HWTHREAD) ||
                      is_level(deal->bind, LEVEL_HWTHREAD);
    deal->unit_level = by_threads ? LEVEL_HWTHREAD : LEVEL_CORE;
    if (request->wide_unit > LEVEL_CORE)
        deal->unit_level = request->wide_unit;
    if (deal->bind.kind == TARGET_UNSAID)
        deal->bind =
            request->cores_per_rank ? (struct target){TARGET_LEVEL, deal->unit_level} : deal->map;
    /* "core:PE=4" means runs of four cores. */
    if (deal->units_per_rank > 1 && !request->ranks_per_object &&
        (is_level(deal->map, deal->unit_level) || is_level(deal->map, LEVEL_CORE)))
        deal->map.kind = TARGET_MACHINE;
}

static int by_speed(const void *left, const void *right)
{
    const struct hwthread *a = left, *b = right;
    return a->speed != b->speed ? b->speed - a->speed
                                : a->object[LEVEL_HWTHREAD] - b->object[LEVEL_HWTHREAD];
}

static int by_pile(const void *left, const void *right)
{
    const struct unit *a = left, *b = right;
    if (a->pile != b->pile)
        return a->pile - b->pile;
    if (a->speed != b->speed)
        return b->speed - a->speed;
    return a->turn != b->turn ? a->turn - b->turn : a->id - b->id;
}

/* Piles are numbered as they are met, so those with performance cores come first. */
static void list_units(struct deal *deal)
{
    const struct machine *machine = deal->machine;
    struct hwthread *threads =
        memory_copy(machine->threads, machine->thread_count * sizeof *threads);
    int piles_after[MAX_IDS] = {0}, turns[MAX_IDS] = {0};
    struct id_set listed = {0};
    bool spreads = deal->bind.kind == TARGET_LEVEL && !deal->request->cores_per_rank;
    qsort(threads, machine->thread_count, sizeof *threads, by_speed);
    deal->units = memory_zeroed(machine->thread_count, sizeof *deal->units);
    for (const struct hwthread *thread = threads; thread < threads + machine->thread_count;
         thread++) {
        int id = thread->object[deal->unit_level];
        int object = deal->map.kind == TARGET_LEVEL ? thread->object[deal->map.level] : 0;
        int bound_to = spreads ? thread->object[deal->bind.level] : -1;
        if (!id_set_has(deal->cpus, thread->cpu) || id < 0 || object < 0 || id_set_has(&listed, id))
            continue;
        id_set_add(&listed, id);
        if (!piles_after[object])
            piles_after[object] = ++deal->pile_count;
        deal->units[deal->unit_count++] =
            (struct unit){id, thread->speed, thread->object[deal->request->numbering_level] + 1,
                          piles_after[object] - 1, bound_to < 0 ? 0 : turns[bound_to]++};
    }
    free(threads);
}

static void make_piles(struct deal *deal)
{
    qsort(deal->units, deal->unit_count, sizeof *deal->units, by_pile);
    deal->piles = memory_zeroed(deal->pile_count, sizeof *deal->piles);
    for (int i = deal->unit_count; i-- > 0;) {
        deal->piles[deal->units[i].pile].units = &deal->units[i];
        deal->piles[deal->units[i].pile].unit_count++;
    }
    for (struct pile *pile = deal->piles; pile < deal->piles + deal->pile_count; pile++) {
        int asked = deal->request->ranks_per_object;
        pile->capacity = asked ? asked : pile->unit_count / deal->units_per_rank;
        deal->capacity += pile->capacity;
    }
}

static struct deal deal_begin(const struct machine *machine,
                              const struct placement_request *request, const struct id_set *cpus)
{
    struct deal deal = {.machine = machine, .request = request, .cpus = cpus};
    fill_in_defaults(&deal);
    list_units(&deal);
    make_piles(&deal);
    return deal;
}

static void deal_end(struct deal *deal)
{
    free(deal->units);
    free(deal->piles);
}

int mapping_capacity(const struct machine *machine, const struct placement_request *request)
{
    struct deal deal = deal_begin(machine, request, &machine->usable);
    deal_end(&deal);
    return (int)max64(1, deal.capacity);
}

static int check_level_exists(const struct machine *machine, struct target target)
{
    if (target.kind == TARGET_LEVEL && !machine_count(machine, target.level))
        return fail(MPI_ERR_ARG,
                    "cannot place ranks by %s, since this machine reports none; `hearth info` "
                    "shows what it has",
                    level_names[target.level]);
    return MPI_SUCCESS;
}

/* ppr and PE promise each rank units of its own. A plain mapping promises nothing, and wraps. */
static int check_room(const struct deal *deal, int size)
{
    const struct placement_request *request = deal->request;
    const char *unit = level_names[deal->unit_level];
    const char *object = deal->map.kind == TARGET_LEVEL ? level_names[deal->map.level] : "machine";
    int each = deal->units_per_rank, per_pile = request->ranks_per_object, smallest = MAX_IDS;
    int largest = 0;
    for (int i = 0; i < deal->pile_count; i++) {
        smallest = (int)min64(smallest, deal->piles[i].unit_count);
        largest = (int)max64(largest, deal->piles[i].unit_count);
    }
    if (!deal->capacity)
        return fail(MPI_ERR_ARG, "PE=%d asks for %d %ss in one %s, but it has only %d to use", each,
                    each, unit, object, largest);
    if (request->may_overload)
        return MPI_SUCCESS;
    if (per_pile && size > deal->capacity)
        return fail(MPI_ERR_ARG,
                    "%d ranks are asked for, but ppr:%d:%s makes room for only %d, since there "
                    "%s %d; lower -n or raise ppr",
                    size, per_pile, object, deal->capacity, deal->pile_count == 1 ? "is" : "are",
                    deal->pile_count);
    if (deal->bind.kind != TARGET_LEVEL)
        return MPI_SUCCESS;
    if (per_pile * each > smallest && !(each == 1 && is_level(deal->map, deal->unit_level)))
        return fail(MPI_ERR_ARG,
                    "ppr:%d:%s asks for %d %ss in each %s, but one has only %d to use; ask for "
                    "fewer, or add --oversubscribe",
                    per_pile, object, per_pile * each, unit, object, smallest);
    if (request->cores_per_rank && size > deal->capacity)
        return fail(MPI_ERR_ARG,
                    "%d ranks with PE=%d need %d %ss, but there are %d, with room for %d such "
                    "rank%s; ask for fewer, or add --oversubscribe",
                    size, each, size * each, unit, deal->unit_count, deal->capacity,
                    plural(deal->capacity));
    return MPI_SUCCESS;
}

static void deal_seats(struct deal *deal, struct seat *seats, int size)
{
    int step = deal->request->ranks_per_object ? 0 : 1;
    for (int rank = 0, next = 0; rank < size; rank++, next = (next + step) % deal->pile_count) {
        int round = rank / deal->capacity + 1;
        if (rank % deal->capacity == 0)
            next = 0;
        while (deal->piles[next].dealt >= round * deal->piles[next].capacity)
            next = (next + 1) % deal->pile_count;
        seats[rank] = (struct seat){.pile = next, .nth = deal->piles[next].dealt++};
    }
}

static int by_seat(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    return a->pile != b->pile ? a->pile - b->pile : a->nth - b->nth;
}

static int by_turn(const void *left, const void *right)
{
    const struct seat *a = left, *b = right;
    return a->turn != b->turn ? a->turn - b->turn : a->group - b->group;
}

static int first_unit(const struct deal *deal, struct seat seat)
{
    int each = deal->units_per_rank;
    return seat.nth % (int)max64(1, deal->piles[seat.pile].unit_count / each) * each;
}

/* Takes seats in blocks. Groups are renumbered as they are met, as piles are. */
static void number_in_turns(const struct deal *deal, struct seat *seats, int size)
{
    int turns[MAX_IDS + 1] = {0}, numbers[MAX_IDS + 1] = {0}, count = 0;
    for (struct seat *seat = seats; seat < seats + size; seat++) {
        int group = deal->request->numbering == NUMBER_OVER_LEVEL
                        ? deal->piles[seat->pile].units[first_unit(deal, *seat)].group
                        : seat->pile;
        if (!turns[group])
            numbers[group] = count++;
        seat->group = numbers[group];
        seat->turn = turns[group]++;
    }
    qsort(seats, size, sizeof *seats, by_turn);
}

static struct id_set cpus_of_seat(const struct deal *deal, struct seat seat)
{
    const struct pile *pile = &deal->piles[seat.pile];
    int each = deal->units_per_rank, first = first_unit(deal, seat);
    struct id_set cpus = {0};
    for (int i = first; i < first + each && i < pile->unit_count; i++) {
        struct id_set unit = machine_cpus_of(deal->machine, deal->unit_level, pile->units[i].id);
        id_set_unite(&cpus, &unit);
    }
    return machine_widen(deal->machine, deal->bind.level, &cpus);
}

static void bind_ranks(struct deal *deal, struct plan *plan)
{
    struct seat *seats = memory_zeroed(plan->size, sizeof *seats);
    deal_seats(deal, seats, plan->size);
    enum numbering numbering = deal->request->numbering;
    bool takes_turns = numbering == NUMBER_ROUND_ROBIN || numbering == NUMBER_OVER_LEVEL;
    if (takes_turns || numbering == NUMBER_IN_BLOCKS)
        qsort(seats, plan->size, sizeof *seats, by_seat);
    if (takes_turns)
        number_in_turns(deal, seats, plan->size);
    plan->cpus = memory_zeroed(plan->size, sizeof *plan->cpus);
    for (int rank = 0; rank < plan->size; rank++)
        plan->cpus[rank] = cpus_of_seat(deal, seats[rank]);
    free(seats);
}

static bool has_room(const struct machine *machine, const struct placement_request *request,
                     const struct id_set *cpus, int size)
{
    struct deal deal = deal_begin(machine, request, cpus);
    bool fits = deal.capacity >= size && deal.unit_count >= size * deal.units_per_rank &&
                check_room(&deal, size) == MPI_SUCCESS;
    deal_end(&deal);
    return fits;
}

int mapping_make(struct plan *plan, const struct placement_request *request,
                 const struct id_set *free_cpus)
{
    const struct machine *machine = &plan->machine;
    struct placement_request spanning = *request;
    spanning.map.kind = TARGET_MACHINE;
    if (request->may_span && !has_room(machine, request, &machine->usable, plan->size))
        request = &spanning;
    TRY(check_level_exists(machine, request->map));
    TRY(check_level_exists(machine, request->bind));
    if (!id_set_equals(free_cpus, &machine->usable) &&
        !has_room(machine, request, free_cpus, plan->size))
        free_cpus = &machine->usable;
    struct deal deal = deal_begin(machine, request, free_cpus);
    int error = check_room(&deal, plan->size);
    if (!error && deal.bind.kind == TARGET_LEVEL)
        bind_ranks(&deal, plan);
    deal_end(&deal);
    return error;
}
