/* usage: workloads NAME BYTES [WARM_UP_CALLS]
 *
 * Prints the microseconds from a common start to the last rank's end, for one call, and the number
 * of calls that the simulator's report covers. */
#include "workload.h"

#include <simulator.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A large call takes the host long, and soon reaches a steady state. */
enum { SMALL_BYTES = 4 << 10, LARGE_BYTES = 128 << 10 };
/* Slots are set up only after a few calls, counted apart for a communicator's blocking collectives,
 * for its nonblocking ones, and for each persistent one. With the warm-up, a persistent one's
 * starts also outlast the one call in which all rings outgrow their first few slots. */
enum { OPENING_BARRIERS = 16, OPENING_STARTS = 20, QUICK_CALLS = 32, REPEATS = 4 };
#define QUICK_SECONDS 20e-6

int rank, ranks, bytes, doubles, counts[MOST_RANKS], displacements[MOST_RANKS];
char *out, *in;
double excluded_seconds;
enum form form;
MPI_Request collective_request = MPI_REQUEST_NULL;

static int round_number;
static bool has_waited;

void require(bool condition, const char *complaint)
{
    if (!condition) {
        fprintf(stderr, "workloads: rank %d: %s\n", rank, complaint);
        MPI_Abort(WORLD, 1);
    }
}

void open_collectives(MPI_Comm comm)
{
    for (int i = 0; i < OPENING_BARRIERS; i++)
        MPI_Barrier(comm);
    for (int i = 0; i < OPENING_BARRIERS && form == NONBLOCKING; i++) {
        MPI_Ibarrier(comm, &collective_request);
        MPI_Wait(&collective_request, MPI_STATUS_IGNORE);
    }
}

void complete_collective(void)
{
    if (form == PERSISTENT)
        MPI_Start(&collective_request);
    MPI_Wait(&collective_request, MPI_STATUS_IGNORE);
    has_waited = true;
}

double stamp_of(int sender, int block)
{
    return ((double)round_number * MOST_RANKS + block) * MOST_RANKS + sender;
}

/* Reads all of the block, whose inside is zeros. */
void expect_stamp(const char *block, double stamp)
{
    const double *values = (const double *)block;
    require(values[0] == stamp && values[doubles - 1] == stamp, "wrong data arrived");
    if (doubles > 2)
        require(values[1] == 0 && memcmp(block + sizeof stamp, block + 2 * sizeof stamp,
                                         bytes - 3 * sizeof stamp) == 0,
                "wrong data arrived");
}

void expect_block(int own_block, int sender, int sent_block)
{
    expect_stamp(block_at(in, own_block), stamp_of(sender, sent_block));
}

void expect_sum(const char *sum, int senders, int sent_block)
{
    expect_stamp(sum, senders * (stamp_of(0, sent_block) + (senders - 1) / 2.0));
}

static int count_of(enum blocks blocks, int whose)
{
    if (blocks == PER_FACE || blocks == PER_NEIGHBOUR)
        return blocks == PER_FACE ? FACES : NEIGHBOURS;
    return blocks == PER_RANK || (blocks == PER_RANK_AT_ROOT && whose == 0) ? ranks : 1;
}

static void write_blocks(int count)
{
    memset(out, 0, (size_t)count * bytes);
    for (int block = 0; block < count && bytes; block++) {
        double *values = (double *)block_at(out, block);
        values[0] = values[doubles - 1] = stamp_of(rank, block);
    }
}

static double time_round(const struct workload *workload, int repeats, bool is_reported)
{
    round_number++;
    write_blocks(count_of(workload->sends, rank));
    double start = simulator_align();
    simulator_report(is_reported);
    for (int i = 0; i < repeats; i++)
        workload->call();
    simulator_report(false);
    double end = simulator_align();
    if (workload->check)
        workload->check();
    return end - start;
}

/* Numbers of calls. */
struct effort {
    int warm_up, timed, repeats;
};

static struct effort effort_for(const struct workload *workload)
{
    long volume = (long)count_of(workload->sends ? workload->sends : workload->receives, 1) * bytes;
    if (workload->is_cold)
        return (struct effort){0, 1, 1};
    if (workload->is_slow || volume >= LARGE_BYTES)
        return (struct effort){3, 2, 1};
    return (struct effort){8, 4, workload->is_repeated && volume <= SMALL_BYTES ? REPEATS : 1};
}

/* The first few dozen calls still touch new pages, and one call differs from the next by chance.
 * Both matter only for a quick call, of which the host can afford many. */
static void warm_up(const struct workload *workload, struct effort *effort)
{
    for (int done = 0; done < effort->warm_up; done += effort->repeats)
        if (time_round(workload, effort->repeats, false) < QUICK_SECONDS * effort->repeats) {
            effort->warm_up = effort->warm_up > QUICK_CALLS ? effort->warm_up : QUICK_CALLS;
            effort->timed = QUICK_CALLS;
        }
    if (rank == 0 && effort->warm_up)
        simulator_settle();
}

static void measure(const struct workload *workload, struct effort effort)
{
    double seconds = 0;
    for (int done = 0; done < effort.timed; done += effort.repeats)
        seconds += time_round(workload, effort.repeats, true);
    require(form == BLOCKING || has_waited,
            "only a collective has other forms than the blocking one");
    if (rank == 0)
        printf("%.6f %d\n", (seconds / effort.timed - excluded_seconds) * 1e6, effort.timed);
}

static const struct workload *find_workload(const char *name, enum form in_form)
{
    static const char *const patterns[] = {
        [BLOCKING] = "%s", [NONBLOCKING] = "i%s", [PERSISTENT] = "%s_init"};
    const struct workload *lists[] = {collective_workloads, message_workloads, window_workloads};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const struct workload *workload = lists[i]; workload->name; workload++) {
            char spelling[64];
            snprintf(spelling, sizeof spelling, patterns[in_form], workload->name);
            if (strcmp(spelling, name) == 0)
                return workload;
        }
    return NULL;
}

int main(int argc, char **argv)
{
    simulator_report(false);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    const struct workload *workload = NULL;
    while (argc > 2 && form <= PERSISTENT && !(workload = find_workload(argv[1], form)))
        form++;
    require(workload, "no such workload; bench/simulator/table/rows.txt lists them");
    bytes = (int)strtol(argv[2], NULL, 10);
    doubles = bytes / (int)sizeof(double);
    require(bytes > 0 && bytes % sizeof(double) == 0, "a size is a multiple of 8 bytes");
    for (int i = 0; i < ranks; i++) {
        counts[i] = bytes;
        displacements[i] = i * bytes;
    }
    out = malloc((size_t)count_of(workload->sends, rank) * bytes);
    in = malloc((size_t)count_of(workload->receives, rank) * bytes);
    if (!workload->is_cold)
        open_collectives(WORLD);
    if (workload->prepare)
        workload->prepare();
    for (int i = 0; i < OPENING_STARTS && form == PERSISTENT; i++)
        time_round(workload, 1, false);
    struct effort effort = effort_for(workload);
    if (effort.warm_up < workload->least_warm_up)
        effort.warm_up = workload->least_warm_up;
    if (argc > 3)
        effort.warm_up = (int)strtol(argv[3], NULL, 10);
    warm_up(workload, &effort);
    measure(workload, effort);
    if (workload->finish)
        workload->finish();
    if (form == PERSISTENT)
        MPI_Request_free(&collective_request);
    MPI_Finalize();
    return 0;
}
