/* A rank file. */
/* words: src/launch/place/rank_file.c src/launch/hosts.c */
#include "harness.h"

int fuzz(char *text __attribute__((unused)))
{
    return parse_and_place((char *[]){"--rankfile", "input", "./program", NULL});
}
