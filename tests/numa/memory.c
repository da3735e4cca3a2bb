/* usage: memory POLICY...
 * For each value of hearth_membind in turn, or "-" for none, prints the nodes of each rank's pages
 * in every kind of memory. Later rounds reuse the blocks that earlier ones freed. */
#include "nodes.h"

static const MPI_Aint sizes[] = {40 * KIB, 300 * KIB};

static uint64_t in_private(MPI_Aint bytes, MPI_Info info)
{
    void *base = private_pages(bytes);
    MPI_Win win;
    memset(base, 7, bytes / 2); /* these pages have to move */
    MPI_Win_create(base, bytes, 1, info, MPI_COMM_WORLD, &win);
    CHECK_EQUAL(((char *)base)[bytes / 2 - 1], 7);
    uint64_t nodes = nodes_after_writing(base, bytes);
    MPI_Win_free(&win);
    munmap(base, bytes);
    return nodes;
}

static uint64_t in_alloc_mem(MPI_Aint bytes, MPI_Info info)
{
    void *base;
    MPI_Alloc_mem(bytes, info, &base);
    uint64_t nodes = nodes_after_writing(base, bytes);
    MPI_Free_mem(base);
    return nodes;
}

/* Only large windows move, and only pages that no other rank has mapped along with its own. */
static uint64_t in_window_on_alloc_mem(MPI_Aint bytes, MPI_Info info)
{
    enum { MARGIN = 64 * KIB };
    char *block;
    MPI_Win win;
    bytes += 256 * KIB;
    MPI_Alloc_mem(MARGIN + bytes + MARGIN, MPI_INFO_NULL, &block);
    char *base = memset(block + MARGIN, 7, bytes / 2);
    MPI_Win_create(base, bytes, 1, info, MPI_COMM_WORLD, &win);
    CHECK_EQUAL(base[bytes / 2 - 1], 7);
    uint64_t nodes = nodes_after_writing(base, bytes);
    MPI_Win_free(&win);
    MPI_Free_mem(block);
    return nodes;
}

/* A neighbour touches the pages first, which must not decide where they lie. */
static uint64_t after_neighbours_put(void *base, MPI_Aint bytes, MPI_Win win)
{
    char *data = test_allocate(bytes);
    int neighbour = (world_rank + 1) % world_size;
    MPI_Win_fence(0, win);
    MPI_Put(data, (int)bytes, MPI_BYTE, neighbour, 0, (int)bytes, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    uint64_t nodes = nodes_after_writing(base, bytes);
    MPI_Win_free(&win);
    free(data);
    return nodes;
}

static uint64_t in_allocated(MPI_Aint bytes, MPI_Info info)
{
    void *base;
    MPI_Win win;
    MPI_Win_allocate(bytes, 1, info, MPI_COMM_WORLD, &base, &win);
    return after_neighbours_put(base, bytes, win);
}

static uint64_t in_shared(MPI_Aint bytes, MPI_Info info)
{
    void *base;
    MPI_Win win;
    MPI_Win_allocate_shared(bytes + 8, 1, info, MPI_COMM_WORLD, &base, &win);
    return after_neighbours_put(base, bytes + 8, win);
}

static const struct {
    const char *name;
    uint64_t (*find_nodes)(MPI_Aint bytes, MPI_Info info);
} kinds[] = {{"private", in_private},
             {"MPI_Alloc_mem", in_alloc_mem},
             {"MPI_Win_create on that", in_window_on_alloc_mem},
             {"MPI_Win_allocate", in_allocated},
             {"MPI_Win_allocate_shared", in_shared}};

int main(int argc, char **argv)
{
    test_start();
    for (int i = 1; i < argc; i++) {
        MPI_Info info;
        MPI_Info_create(&info);
        if (strcmp(argv[i], "-") != 0)
            MPI_Info_set(info, "hearth_membind", argv[i]);
        for (int kind = 0; kind < LENGTH_OF(kinds); kind++) {
            uint64_t nodes = 0;
            for (int size = 0; size < LENGTH_OF(sizes); size++)
                nodes |= kinds[kind].find_nodes(sizes[size], info);
            report(kinds[kind].name, nodes);
        }
        MPI_Info_free(&info);
    }
    return test_finish();
}
