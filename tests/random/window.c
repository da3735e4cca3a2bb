#include "window.h"

#include "team.h"

#include <stdlib.h>
#include <string.h>

/* Every rank models all the parts, so their sum is bounded. */
enum { MOST_MODEL_BYTES = 3 * MIB, LEAST_PART_BYTES = 2 * KIB };

enum flavour { ALLOCATED, SHARED, CREATED, DYNAMIC, FLAVOURS };

static _Thread_local struct window *current;

static void draw_parts(struct window *window)
{
    size_t most = smaller(4 * strand.largest_bytes, MOST_MODEL_BYTES / window->size);
    window->parts = allocate(window->size, sizeof *window->parts);
    for (struct part *part = window->parts; part < window->parts + window->size; part++) {
        part->bytes = one_in(PLAN, 12) ? 0 : LEAST_PART_BYTES + below(PLAN, most);
        part->bytes -= part->bytes % window->element.width;
        part->model = content_of(roll(PLAN), part->bytes);
    }
}

static void attach(struct window *window, MPI_Aint bytes)
{
    MPI_Aint own, *bases = allocate(window->size, sizeof *bases);
    MPI_Win_create_dynamic(MPI_INFO_NULL, window->comm, &window->win);
    MPI_Win_attach(window->win, window->memory, bytes);
    MPI_Get_address(window->memory, &own);
    MPI_Allgather(&own, 1, MPI_AINT, bases, 1, MPI_AINT, window->comm);
    for (int rank = 0; rank < window->size; rank++)
        window->parts[rank].base = bases[rank];
    window->is_dynamic = true;
    free(bases);
}

static void create(struct window *window, enum flavour flavour)
{
    const struct part *own = &window->parts[window->rank];
    MPI_Aint bytes = (MPI_Aint)own->bytes;
    if (flavour == ALLOCATED || flavour == SHARED) {
        (flavour == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(
            bytes, window->unit, MPI_INFO_NULL, window->comm, &window->memory, &window->win);
    } else {
        struct element element = window->element;
        window->buffer = buffer_plain((struct amount){element, own->bytes / element.width});
        window->memory = window->buffer->data;
        if (flavour == DYNAMIC)
            attach(window, bytes);
        else
            MPI_Win_create(window->memory, bytes, window->unit, MPI_INFO_NULL, window->comm,
                           &window->win);
    }
    if (own->bytes)
        memcpy(window->memory, own->model, own->bytes);
}

static struct window *window_open(void)
{
    const struct team *team = team_draw_unshared();
    struct window *window = allocate(1, sizeof *window);
    *window = (struct window){.size = team->size,
                              .rank = team->rank,
                              .element = element_draw_unsigned(),
                              .is_origin = allocate(team->size, sizeof(bool)),
                              .is_target = allocate(team->size, sizeof(bool)),
                              .unfinished = allocate(MOST_UNFINISHED, sizeof *window->unfinished)};
    enum flavour flavour = below(PLAN, FLAVOURS);
    window->unit = flavour != DYNAMIC && one_in(PLAN, 2) ? (int)window->element.width : 1;
    draw_parts(window);
    if (team->rank >= 0) {
        MPI_Comm_dup(team->comm, &window->comm);
        create(window, flavour);
    }
    return window;
}

static void destroy(struct window *window)
{
    const struct part *own = &window->parts[window->rank];
    if (window->is_dynamic)
        MPI_Win_detach(window->win, window->memory);
    MPI_Win_free(&window->win);
    MPI_Comm_free(&window->comm);
    if (window->buffer)
        buffer_expect_bytes(window->buffer, 0, own->model, own->bytes);
    buffer_retire(window->buffer, strand.label);
}

void windows_finish(void)
{
    if (!current)
        return;
    if (current->rank >= 0)
        destroy(current);
    for (int rank = 0; rank < current->size; rank++)
        free(current->parts[rank].model);
    free(current->parts);
    free(current->is_origin);
    free(current->is_target);
    free(current->unfinished);
    free(current);
    current = NULL;
}

static void draw_roles(struct window *window, bool has_role[])
{
    for (int rank = 0; rank < window->size; rank++)
        has_role[rank] = window->epoch != POST_START || one_in(PLAN, 2);
    has_role[below(PLAN, window->size)] = true;
}

static void synchronise_with(struct window *window, const bool is_partner[],
                             int (*call)(MPI_Group, int, MPI_Win))
{
    int *ranks = allocate(window->size, sizeof *ranks), count = 0;
    for (int rank = 0; rank < window->size; rank++)
        if (is_partner[rank])
            ranks[count++] = rank;
    MPI_Group all, partners;
    MPI_Win_get_group(window->win, &all);
    MPI_Group_incl(all, count, ranks, &partners);
    call(partners, 0, window->win);
    MPI_Group_free(&partners);
    MPI_Group_free(&all);
    free(ranks);
}

static void begin_epoch(struct window *window)
{
    if (window->epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win);
    } else if (window->epoch == POST_START) {
        if (window->is_target[window->rank])
            synchronise_with(window, window->is_origin, MPI_Win_post);
        if (window->is_origin[window->rank])
            synchronise_with(window, window->is_target, MPI_Win_start);
    } else {
        MPI_Barrier(window->comm); /* the targets have checked the last epoch */
        if (window->epoch == LOCK_ALL)
            MPI_Win_lock_all(0, window->win);
    }
}

static void end_exposure(struct window *window)
{
    if (one_in(OWN, 2))
        MPI_Win_wait(window->win);
    else
        for (int done = false; !done;)
            MPI_Win_test(window->win, &done);
}

static void end_epoch(struct window *window)
{
    if (window->epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    } else if (window->epoch == POST_START) {
        if (window->is_origin[window->rank])
            MPI_Win_complete(window->win);
        if (window->is_target[window->rank])
            end_exposure(window);
    } else {
        if (window->epoch == LOCK_ALL)
            MPI_Win_unlock_all(window->win);
        MPI_Barrier(window->comm);
    }
    accesses_retire(window);
}

static void check_own_part(struct window *window)
{
    const struct part *own = &window->parts[window->rank];
    bool is_passive = window->epoch == LOCK_ALL || window->epoch == LOCKS;
    if (is_passive)
        MPI_Win_lock(MPI_LOCK_SHARED, window->rank, 0, window->win);
    expect_same_bytes(strand.label, "the window", window->memory, own->model, own->bytes, 0);
    if (is_passive)
        MPI_Win_unlock(window->rank, window->win);
}

void step_epoch(void)
{
    static const char *const names[] = {"fence epoch", "post-start epoch", "lock-all epoch",
                                        "lock epochs"};
    if (one_in(PLAN, 4))
        windows_finish();
    struct window *window = current = current ? current : window_open();
    window->epoch = below(PLAN, EPOCHS);
    strand.label.name = names[window->epoch];
    draw_roles(window, window->is_origin);
    draw_roles(window, window->is_target);
    for (struct part *part = window->parts; part < window->parts + window->size; part++)
        part->used =
            below(PLAN, part->bytes / window->element.width / 2 + 1) * window->element.width;

    if (window->rank >= 0)
        begin_epoch(window);
    if (window->epoch == LOCKS && one_in(PLAN, 2))
        access_counter(window);
    for (size_t left = between(PLAN, 1, 12); left; left--) {
        access_some(window);
        if (one_in(PLAN, 6))
            step_transfer();
    }
    if (window->rank >= 0) {
        end_epoch(window);
        check_own_part(window);
    }
}
