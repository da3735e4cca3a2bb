/* A list of CPUs or nodes. What is accepted is written out, and must read back the same. */
#include "harness.h"

#include "base/error.h"

#include <string.h>

int fuzz(char *text)
{
    struct id_set set, again;
    char whole[ID_LIST_BYTES], cut[16];
    if (!id_set_parse(&set, text))
        return MPI_SUCCESS;
    assert(id_set_count(&set) > 0 && !text[strspn(text, "0123456789,- \t\n\v\f\r")]);
    assert(id_set_parse(&again, id_set_format(&set, whole, sizeof whole)));
    assert(memcmp(&set, &again, sizeof set) == 0);
    id_set_format(&set, cut, sizeof cut);
    assert(strlen(whole) < sizeof cut ? strcmp(whole, cut) == 0 : strstr(cut, "...") != NULL);
    return MPI_SUCCESS;
}
