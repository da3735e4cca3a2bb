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

static bool is_in_libc(struct job *job, code_address address)
{
    static const char *const names[] = {"libc.so", "libc-2", "libpthread"};
    const struct module_record *module = module_of_address(job, address);
    for (size_t i = 0; module && i < LENGTH_OF(names); i++)
        if (strncmp(basename(module->path), names[i], strlen(names[i])) == 0)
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

/* The C library starts each thread, after the program's _start for the first. These frames are not
 * even looked up, since its debug information takes far longer to read than a small program's. */
static int depth_without_start(struct job *job, const struct stack *stack)
{
    int depth = (int)stack->depth;
    if (depth >= 2 && is_in_libc(job, stack->frames[depth - 2]))
        depth--;
    while (depth > 0 && is_in_libc(job, stack->frames[depth - 1]))
        depth--;
    return depth;
}

struct callers callers_of_stack(struct job *job, const struct stack *stack)
{
    struct callers callers = {0};
    for (int i = 0, depth = depth_without_start(job, stack); i < depth; i++)
        for (const struct symbol *symbol = symbol_in_job(job, stack->frames[i]);
             symbol && !symbol_is_hearths(symbol); symbol = symbol->inlined_into) {
            callers.items = memory_resize(callers.items, callers.count + 1, sizeof *callers.items);
            callers.items[callers.count++] = symbol;
        }
    if (callers.count >= 2 &&
        is_fortran_start(callers.items[callers.count - 1], callers.items[callers.count - 2]))
        callers.count--;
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
