/* What MPICH's Fortran library has beyond the shared bindings. */
#include "fortran/binding.h"

int f08_unweighted, f08_weights_empty, f08_errcodes_ignore, f08_buffer_automatic;
char f08_argv_null, f08_argvs_null;

/* Libraries call this to have the sentinels' addresses noted, which here needs no doing. */
static void note_sentinels(void)
{
}
EXPORT_AS(note_sentinels, mpirinitf_);
