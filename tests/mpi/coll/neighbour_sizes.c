/* A neighbourhood collective's long blocks go by message, also between ranks that are neighbours
 * twice. placed_moves.sh runs it among several domains, where the longest on slots has 3 KiB. */
/* ranks: 5 */
/* settings: HEARTH_COLL_SLOTS_AFTER=0 */
#include "forms.h"
#include "observe.h"

enum { EDGES = 6, MOST_WORDS = 4100 };

static int distance_of(int edge)
{
    return 1 + edge % 4;
}

static int word_of(int sender, int edge, int index)
{
    return ((form * MOST_RANKS + sender) * EDGES + edge) * MOST_WORDS + index;
}

/* Returns how many blocks this rank sent by message. */
static int64_t exchange(MPI_Comm graph, const int *sources, int words)
{
    static int out[EDGES * MOST_WORDS], in[EDGES * MOST_WORDS];
    if (form == PERSISTENT) { /* so that the start that counts has a plan that was kept */
        MPI_Neighbor_alltoall_init(out, words, MPI_INT, in, words, MPI_INT, graph, MPI_INFO_NULL,
                                   &request);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < EDGES * words; i++)
        out[i] = word_of(world_rank, i / words, i % words);
    int64_t before = counter("eager_bytes");
    if (form == PERSISTENT)
        complete_form();
    else
        CALL(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, out, words, MPI_INT, in, words, MPI_INT,
             graph);
    for (int i = 0; i < EDGES * words; i++)
        CHECK_EQUAL(in[i], word_of(sources[i / words], i / words, i % words));
    return (counter("eager_bytes") - before) / (words * (int64_t)sizeof(int));
}

int main(void)
{
    static const struct {
        int words, messages;
    } cases[] = {{768, 0}, {769, EDGES}};
    test_start();
    int sources[EDGES], destinations[EDGES], weights[EDGES] = {0};
    for (int edge = 0; edge < EDGES; edge++) {
        sources[edge] = (world_rank + world_size - distance_of(edge)) % world_size;
        destinations[edge] = (world_rank + distance_of(edge)) % world_size;
    }
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, EDGES, sources, weights, EDGES, destinations,
                                   weights, MPI_INFO_NULL, 0, &graph);
    for (form = 0; form < FORMS; form++) {
        for (int i = 0; i < LENGTH_OF(cases); i++) {
            int64_t messages = exchange(graph, sources, cases[i].words);
            if (getenv("HWLOC_SYNTHETIC"))
                CHECK_EQUAL(messages, cases[i].messages);
        }
        exchange(graph, sources, MOST_WORDS);
    }
    MPI_Comm_free(&graph);
    return test_finish();
}
