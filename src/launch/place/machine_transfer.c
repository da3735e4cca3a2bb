#include "launch/place/machine_transfer.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/helper.h"

#include <stdlib.h>
#include <string.h>

void machine_send(const struct machine *machine, FILE *out)
{
    fwrite(machine, sizeof *machine, 1, out);
    fwrite(machine->threads, sizeof *machine->threads, machine->thread_count, out);
    fwrite(machine->nodes, sizeof *machine->nodes, machine->node_count, out);
    for (int i = 0; i < machine->node_count; i++)
        fwrite(machine->nodes[i].distances, sizeof(int), machine->node_count, out);
}

static void *take(const char **data, size_t bytes)
{
    *data += bytes;
    return memory_copy(*data - bytes, bytes);
}

static int unpack(struct machine *machine, const char *data, size_t bytes)
{
    struct machine sent = {0};
    memcpy(&sent, data, bytes < sizeof sent ? 0 : sizeof sent);
    size_t threads = sent.thread_count * sizeof *sent.threads, nodes = sent.node_count;
    if (bytes != sizeof sent + threads + nodes * (sizeof *sent.nodes + nodes * sizeof(int)))
        return fail(MPI_ERR_OTHER, "the hearth program beside mpiexec is of another version; "
                                   "install both again");
    data += sizeof sent;
    sent.threads = take(&data, threads);
    sent.nodes = take(&data, nodes * sizeof *sent.nodes);
    for (size_t i = 0; i < nodes; i++)
        sent.nodes[i].distances = take(&data, nodes * sizeof(int));
    *machine = sent;
    return MPI_SUCCESS;
}

int machine_fetch(struct machine *machine)
{
    char *answer;
    size_t bytes;
    int error = helper_ask((char *[]){"hearth", "machine", NULL}, &answer, &bytes);
    if (!error)
        error = unpack(machine, answer, bytes);
    free(answer);
    return error;
}
