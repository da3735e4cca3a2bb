/* The library looks through all of `environ`, which takes time. So that a shell's variables do not
 * change the figures, only the few that matter are there. getenv still finds the others. */
#include "host/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

OVERRIDE(getenv);
OVERRIDE(setenv);
OVERRIDE(putenv);
OVERRIDE(unsetenv);

static char **inherited;

static char **copy_of(char **variables, bool (*is_wanted)(const char *variable))
{
    size_t count = 0;
    while (variables && variables[count])
        count++;
    char **copy = zeroed(count + 1, sizeof *copy), **next = copy;
    for (size_t i = 0; i < count; i++)
        if (!is_wanted || is_wanted(variables[i]))
            *next++ = variables[i];
    return copy;
}

static bool starts_with_any(const char *variable, const char *const *starts)
{
    while (*starts && strncmp(variable, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

static bool matters(const char *variable)
{
    static const char *const starts[] = {"HEARTH_", "PATH=",     "OMP_",      "GOMP_",  "KMP_",
                                         "I_MPI_",  "OMPI_MCA_", "PRTE_MCA_", "HYDRA_", NULL};
    return starts_with_any(variable, starts);
}

/* A batch system's allocation is of the real machine. */
static bool is_no_allocation(const char *variable)
{
    static const char *const starts[] = {"SLURM_", "PBS_", "PE_HOSTFILE=", NULL};
    return !starts_with_any(variable, starts);
}

__attribute__((constructor)) static void hide_most_variables(void)
{
    inherited = copy_of(environ, is_no_allocation);
    environ = copy_of(inherited, matters);
}

char *simulated_getenv(const char *name)
{
    char *value = getenv(name), **own = environ;
    if (!value) {
        environ = inherited;
        value = getenv(name);
        environ = own;
    }
    return value;
}

/* The C library reuses the array that it last made, whichever process has it. */
int simulated_setenv(const char *name, const char *value, int replaces)
{
    int result = replaces || !simulated_getenv(name) ? setenv(name, value, true) : 0;
    environ = copy_of(environ, NULL);
    return result;
}

int simulated_putenv(char *assignment)
{
    int result = putenv(assignment);
    environ = copy_of(environ, NULL);
    return result;
}

/* One that was only inherited goes for all processes. */
int simulated_unsetenv(const char *name)
{
    char **own = environ;
    environ = inherited;
    unsetenv(name);
    environ = copy_of(own, NULL);
    return unsetenv(name);
}
