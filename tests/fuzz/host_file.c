/* A host file. */
/* words: src/launch/hosts.c */
#include "harness.h"

int fuzz(char *text __attribute__((unused)))
{
    return parse_and_place((char *[]){"-hostfile", "input", "./program", NULL});
}
