#include "tool/diagnose/suppress.h"

#include "tool/diagnose/stack_text.h"
#include "tool/symbols/demangle.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Also if `name` goes on with `ending`. */
static bool matches(const char *pattern, const char *ending, const char *name)
{
    char *longer = text_format("%s%s", pattern, ending);
    bool does = strcmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0 ||
                fnmatch(longer, name, FNM_CASEFOLD) == 0;
    free(longer);
    return does;
}

/* A library is not to blame for what the program does in a callback. */
static bool is_in_library(const char *pattern, const struct callers *callers)
{
    for (int i = 0; i < callers->count; i++) {
        const char *path = callers->items[i]->module;
        if (matches(pattern, ".*", strchr(pattern, '/') ? path : basename(path)))
            return true;
        if (callers->items[i]->is_in_program)
            break;
    }
    return false;
}

/* The name may have been copied from a report, a debugger or nm. Fortran adds an underscore. */
static bool is_in_function(const char *typed, const char *call, const struct callers *callers)
{
    const char *offset = strstr(typed, "+0x");
    char *name = text_format("%.*s", (int)(offset ? offset - typed : LONGEST_SUPPRESSION), typed),
         *pattern = demangle(name);
    demangle_drop_types(pattern);
    bool is = matches(pattern, "", call);
    for (int i = 0; i < callers->count && !is; i++)
        is = callers->items[i]->function && matches(pattern, "_", callers->items[i]->function);
    free(pattern);
    free(name);
    return is;
}

static bool covers(const struct suppression *suppression, enum rule rule, const char *call,
                   const struct callers *callers)
{
    if (suppression->rule != EVERY_RULE && suppression->rule != (int)rule)
        return false;
    if (suppression->scope == SUPPRESS_IN_LIBRARY)
        return is_in_library(suppression->pattern, callers);
    return suppression->scope == SUPPRESS_ANYWHERE ||
           is_in_function(suppression->pattern, call, callers);
}

bool suppress_matches(const struct suppression *suppressions, int count, struct job *job,
                      const struct posted_finding *posted)
{
    bool is_covered = false;
    /* With no actor, the first is all zeros. */
    for (int actor = 0; actor < max64(posted->finding.actor_count, 1); actor++) {
        const struct site *site = &posted->finding.actors[actor].site;
        struct callers callers = callers_of_stack(job, &site->stack);
        for (int i = 0; i < count && !is_covered; i++)
            is_covered = covers(&suppressions[i], posted->rule, site->call, &callers);
        free(callers.items);
    }
    return is_covered;
}

static char *suggest_line(struct job *job, const struct posted_finding *posted)
{
    struct callers callers = callers_of_stack(job, &posted->finding.actors[0].site.stack);
    const struct symbol *caller = callers.count ? callers.items[0] : NULL;
    free(callers.items);
    const char *rule = rule_table[posted->rule].name;
    if (!caller || !caller->offset)
        return text_format("%s", rule);
    const char *library = basename(caller->module), *version = strstr(library, ".so"),
               *quote = strpbrk(library, " ,;") ? "\"" : "";
    char *line = caller->is_in_program && caller->function
                     ? text_format("%s function %s", rule, caller->function)
                     : text_format("%s library %s%.*s%s", rule, quote,
                                   (int)(version ? (size_t)(version - library) : strlen(library)),
                                   library, quote);
    text_make_printable(line);
    return line;
}

void suppress_print_hint(struct job *job, const struct posted_finding *posted)
{
    char *line = suggest_line(job, posted);
    printf("  Rule %s. To skip it, put this in a file for --suppressions: %s\n",
           rule_table[posted->rule].name, line);
    free(line);
}
