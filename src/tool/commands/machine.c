#include "tool/commands/commands.h"

#include "base/error.h"
#include "launch/place/machine_transfer.h"
#include "launch/status.h"

#include <stdlib.h>

int hearth_read_machine(struct machine *machine)
{
    /* hwloc's plug-ins take longer to load than all the rest, and only its XML reader is of use. */
    if (!getenv("HWLOC_XMLFILE"))
        setenv("HWLOC_PLUGINS_PATH", "", false);
    return machine_read(machine);
}

int hearth_machine(char **words)
{
    if (*words)
        return hearth_refuse("machine", *words);
    struct machine machine;
    int error = hearth_read_machine(&machine);
    if (error) {
        fputs(error_detail(error), stdout);
        return error == MPI_ERR_ARG ? STATUS_USAGE : STATUS_FAILED;
    }
    machine_send(&machine, stdout);
    machine_free(&machine);
    return status_after_printing();
}
