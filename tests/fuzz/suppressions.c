/* A suppression file. */
/* words: src/launch/suppressions.c src/observe/rules.def src/tool/symbols/demangle.c */
#include "launch/suppressions.h"
#include "harness.h"
#include "tool/symbols/demangle.h"

#include <stdlib.h>
#include <string.h>

/* What mpiexec has accepted, `hearth` must be able to use. */
static void check_line(char *line)
{
    struct suppression suppression;
    assert(suppression_parse(line, &suppression) == 0);
    assert(suppression.rule == EVERY_RULE || rule_table[suppression.rule].sequel != SEQUEL_ENDS);
    if (suppression.scope == SUPPRESS_ANYWHERE)
        return;
    assert(*suppression.pattern);
    char *name = strdup(suppression.pattern);
    demangle_drop_types(name);
    assert(strlen(name) <= strlen(suppression.pattern));
    free(name);
}

int fuzz(char *text __attribute__((unused)))
{
    struct strings lines = {0};
    int error = suppressions_read("input", &lines);
    for (int i = 0; i < lines.count && !error; i++)
        check_line(lines.items[i]);
    strings_free(&lines);
    return error;
}
