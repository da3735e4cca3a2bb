/* mpiexec's command line, a word to a line. */
/* words: src/launch/options/table.c src/launch/place/request.c src/topo/memory_policy.c */
#include "harness.h"

int fuzz(char *text)
{
    return parse_and_place(lines_of(text));
}
