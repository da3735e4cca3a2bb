/* A configuration file. */
/* words: src/launch/options/table.c */
#include "harness.h"

int fuzz(char *text __attribute__((unused)))
{
    return parse_and_place((char *[]){"-configfile", "input", NULL});
}
