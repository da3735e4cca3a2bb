#include "tool/diagnose/stack_text.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_function(const struct symbol *symbol, const char *name)
{
    return symbol->function && strcmp(symbol->function, name) == 0;
}

static bool is_in_libc(const struct symbol *symbol)
{
    static const char *const names[] = {"libc.so", "libc-2", "libpthread"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (strncmp(basename(symbol->module), names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

/* Whether it is the `main` that a Fortran compiler adds, to call the main program. */
static bool is_fortran_start(const struct symbol *symbol, const struct symbol *called)
{
    const char *extension = symbol->source ? strrchr(symbol->source, '.') : NULL;
    return is_function(symbol, "main") &&
           (is_function(called, "MAIN__") || is_function(called, "_QQmain") ||
            (extension && strncasecmp(extension, ".f", 2) == 0));
}

/* The C library starts each thread, after the program's _start for the first. */
static void drop_start(struct callers *callers)
{
    const struct symbol **items = callers->items;
    int count = callers->count;
    if (count >= 2 && is_in_libc(items[count - 2]))
        count--;
    while (count > 0 && is_in_libc(items[count - 1]))
        count--;
    if (count >= 2 && is_fortran_start(items[count - 1], items[count - 2]))
        count--;
    callers->count = count;
}

struct callers callers_of_stack(struct job *job, const struct stack *stack)
{
    struct callers callers = {0};
    for (int i = 0; i < stack->depth; i++)
        for (const struct symbol *symbol = symbol_in_job(job, stack->frames[i]);
             symbol && !symbol_is_hearths(symbol); symbol = symbol->inlined_into) {
            callers.items = memory_resize(callers.items, callers.count + 1, sizeof *callers.items);
            callers.items[callers.count++] = symbol;
        }
    drop_start(&callers);
    return callers;
}

/* How many frames from this one on lie in one library, and have no source line. */
static int length_of_run(const struct callers *callers, int first)
{
    int end = first;
    while (end < callers->count && !callers->items[end]->source &&
           !callers->items[end]->is_in_program &&
           callers->items[end]->module == callers->items[first]->module)
        end++;
    return end - first;
}

static void print_frame(FILE *out, const struct callers *callers, int i)
{
    char *text = symbol_describe(callers->items[i]);
    if (callers->items[i]->offset)
        fprintf(out, "      %s %s\n", i ? "by" : "at", text);
    else
        fputs("      ...\n", out);
    free(text);
}

/* Of a long way through a library, only the ends tell its user anything. */
char *stack_text(struct job *job, const struct stack *stack)
{
    struct callers callers = callers_of_stack(job, stack);
    char *text;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        die("out of memory");
    for (int i = 0; i < callers.count; i++) {
        print_frame(out, &callers, i);
        int within = length_of_run(&callers, i) - 2;
        if (within >= 2) {
            fprintf(out, "      ... %d more in that library\n", within);
            i += within;
        }
    }
    fclose(out);
    free(callers.items);
    return text;
}
