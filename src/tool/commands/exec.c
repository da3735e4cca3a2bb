#include "tool/commands/commands.h"

#include "base/error.h"
#include "base/settings.h"
#include "launch/abi.h"
#include "launch/status.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns only on failure, with an error class. */
static int become(char **command, const char *abi)
{
    if (abi) {
        setenv("HEARTH_ABI", abi, true);
        TRY(settings_load(false));
    }
    struct abi_variables variables;
    TRY(abi_choose(command, environ, NULL, &variables));
    for (int i = 0; i < variables.count; i++)
        putenv(variables.assignments[i]);
    execvp(*command, command);
    int error = errno == ENOENT ? MPI_ERR_NO_SUCH_FILE : MPI_ERR_ACCESS;
    return fail(error, "cannot run '%.200s': %s", *command, strerror(errno));
}

int hearth_exec(char **words)
{
    const char *abi = hearth_take_option(&words, "--abi");
    if (*words && strcmp(*words, "--") == 0)
        words++;
    if (!*words || **words == '-')
        return hearth_refuse("exec", *words);
    return status_after_error(become(words, abi));
}
