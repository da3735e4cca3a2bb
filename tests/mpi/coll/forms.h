/* Calls a collective in the form and the width that the current case asks for. */
#ifndef TESTS_COLL_FORMS_H
#define TESTS_COLL_FORMS_H

#include "check.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

static enum form form;
static bool wide __attribute__((unused));
static MPI_Request request;

static inline void complete_form(void)
{
    if (form == PERSISTENT)
        MPI_Start(&request);
    if (form != BLOCKING)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(&request);
}

#define CALL_FORM(name, iname, width, ...)                                                         \
    ((form == BLOCKING      ? name##width(__VA_ARGS__)                                             \
      : form == NONBLOCKING ? iname##width(__VA_ARGS__, &request)                                  \
                            : name##_init##width(__VA_ARGS__, MPI_INFO_NULL, &request)),           \
     complete_form())

#define CALL(name, iname, ...)                                                                     \
    (wide ? CALL_FORM(name, iname, _c, __VA_ARGS__) : CALL_FORM(name, iname, , __VA_ARGS__))

/* For calls with arrays. `arguments(w)` names them as members of a struct layout's `w`. */
#define CALL_LISTED(name, iname, arguments)                                                        \
    (wide ? CALL_FORM(name, iname, _c, arguments(large))                                           \
          : CALL_FORM(name, iname, , arguments(small)))

enum { MOST_RANKS = 32, UNTOUCHED = -7 };

/* A buffer of ints with a block for each partner. Every `spacing`th int belongs to the datatype. */
struct layout {
    int *memory, length, spacing;
    MPI_Datatype type, types[MOST_RANKS];
    struct {
        int counts[MOST_RANKS], starts[MOST_RANKS], offsets[MOST_RANKS];
    } small;
    struct {
        MPI_Count counts[MOST_RANKS];
        MPI_Aint starts[MOST_RANKS], offsets[MOST_RANKS];
    } large;
};

/* Listed blocks lie in reverse order, with gaps. */
static inline struct layout layout_create(int blocks, const int *counts, int spacing, bool listed)
{
    struct layout layout = {.spacing = spacing, .type = MPI_INT};
    CHECK(blocks <= MOST_RANKS);
    if (spacing > 1) {
        MPI_Type_create_resized(MPI_INT, 0, spacing * (MPI_Aint)sizeof(int), &layout.type);
        MPI_Type_commit(&layout.type);
    }
    int used = 0;
    for (int n = 0; n < blocks; n++) {
        int i = listed ? blocks - 1 - n : n;
        used += listed;
        layout.types[i] = layout.type;
        layout.large.counts[i] = layout.small.counts[i] = counts[i];
        layout.large.starts[i] = layout.small.starts[i] = used;
        layout.large.offsets[i] = layout.small.offsets[i] = used * spacing * (int)sizeof(int);
        used += counts[i];
    }
    layout.length = used * spacing + 1;
    layout.memory = test_allocate(layout.length * sizeof(int));
    for (int i = 0; i < layout.length; i++)
        layout.memory[i] = UNTOUCHED;
    return layout;
}

static inline void layout_fill(struct layout *layout, int block, int seed)
{
    for (int k = 0; k < layout->small.counts[block]; k++)
        layout->memory[(layout->small.starts[block] + k) * layout->spacing] = seed + 3 * k;
}

static inline void layout_destroy(struct layout *layout)
{
    if (layout->spacing > 1)
        MPI_Type_free(&layout->type);
    free(layout->memory);
}

static inline bool layouts_equal(const struct layout *a, const struct layout *b)
{
    return memcmp(a->memory, b->memory, a->length * sizeof(int)) == 0;
}

/* A communicator as one member sees it. */
struct view {
    MPI_Comm comm;
    int is_inter, rank, size, partners;
    bool in_root_group; /* of an intercommunicator */
};

static inline struct view view_of(MPI_Comm comm)
{
    struct view view = {.comm = comm};
    MPI_Comm_test_inter(comm, &view.is_inter);
    MPI_Comm_rank(comm, &view.rank);
    MPI_Comm_size(comm, &view.size);
    view.partners = view.size;
    if (view.is_inter)
        MPI_Comm_remote_size(comm, &view.partners);
    return view;
}

static inline struct view view_reversed(void)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &comm);
    return view_of(comm);
}

/* Every third rank against the rest. Needs two ranks. */
static inline struct view view_inter(void)
{
    MPI_Comm side, inter;
    bool is_third = world_rank % 3 == 0;
    MPI_Comm_split(MPI_COMM_WORLD, is_third, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, is_third, 0, &inter);
    MPI_Comm_free(&side);
    struct view view = view_of(inter);
    view.in_root_group = is_third;
    return view;
}

/* The root argument when rank `turn`, modulo its group's size, is the root. */
static inline int root_argument(const struct view *view, int turn)
{
    if (!view->is_inter || !view->in_root_group)
        return turn % view->partners;
    return view->rank == turn % view->size ? MPI_ROOT : MPI_PROC_NULL;
}

static inline bool is_the_root(const struct view *view, int root)
{
    return root == (view->is_inter ? MPI_ROOT : view->rank);
}

#endif
