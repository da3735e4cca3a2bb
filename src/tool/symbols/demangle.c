#include "tool/symbols/demangle.h"

#include "launch/text.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef char *cxx_demangler(const char *name, char *buffer, size_t *length, int *status);

/* Loaded on demand, since mpiexec runs this program at the start of many jobs. */
static char *demangle_cxx(const char *name)
{
    static void *library;
    if (!library)
        library = dlopen("libstdc++.so.6", RTLD_LAZY);
    cxx_demangler *demangler = library ? (cxx_demangler *)dlsym(library, "__cxa_demangle") : NULL;
    return demangler ? demangler(name, NULL, NULL, &(int){0}) : NULL;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Past the bracket that closes the one at `at`. */
static const char *skip_brackets(const char *at)
{
    char open = *at, close = strchr("<>()[]", open)[1];
    for (int depth = 0; *at;) {
        depth += (*at == open) - (*at == close);
        at++;
        if (depth == 0)
            break;
    }
    return at;
}

/* The length of a start such as "operator<<", whose brackets and spaces are part of the name. */
static size_t operator_length(const char *at)
{
    size_t length = strlen("operator");
    if (!starts_with(at, "operator"))
        return 0;
    if (starts_with(at + length, "()"))
        return length + 2;
    return length + (at[length] == ' ' ? strcspn(at + length, "(") : strspn(at + length, "<=>-[]"));
}

void demangle_drop_types(char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *to = name;
    for (const char *at = name; *at;) {
        size_t kept = operator_length(at);
        if (kept) {
            to = (char *)memmove(to, at, kept) + kept;
            at += kept + (at[kept] == ' ');
        } else if (starts_with(at, anonymous)) {
            at += strlen(anonymous);
        } else if (strchr("<([", *at)) {
            const char *end = skip_brackets(at);
            if (*at == '<' && end - at >= 2)
                to = mempcpy(to, "<>", 2);
            at = end;
            if (starts_with(at, " const") || starts_with(at, " volatile") || starts_with(at, " &"))
                at += strcspn(at, ":");
        } else if (*at++ == ' ') {
            to = name; /* that was the return type */
        } else {
            *to++ = at[-1];
        }
    }
    *to = '\0';
}

/* GNU writes __module_MOD_name, LLVM _QMmodulePname, and Intel module_mp_name_. */
static char *demangle_fortran(const char *name)
{
    static const struct {
        const char *prefix, *middle, *suffix;
    } forms[] = {{"__", "_MOD_", ""}, {"_QM", "P", ""}, {"", "_mp_", "_"}};
    for (size_t i = 0; i < LENGTH_OF(forms); i++) {
        if (!starts_with(name, forms[i].prefix))
            continue;
        const char *module = name + strlen(forms[i].prefix),
                   *middle = strstr(module, forms[i].middle),
                   *end = name + strlen(name) - strlen(forms[i].suffix),
                   *procedure = middle ? middle + strlen(forms[i].middle) : end;
        if (procedure < end && strcmp(end, forms[i].suffix) == 0)
            return text_format("%.*s::%.*s", (int)(middle - module), module, (int)(end - procedure),
                               procedure);
    }
    return NULL;
}

char *demangle(const char *name)
{
    /* What follows is a version, or a mark such as .cold or ._omp_fn.0. */
    char *plain = text_format("%.*s", *name ? 1 + (int)strcspn(name + 1, ".@") : 0, name);
    bool is_cxx = starts_with(plain, "_Z");
    char *spoken = is_cxx ? demangle_cxx(plain) : demangle_fortran(plain);
    if (!spoken)
        return plain;
    if (is_cxx)
        demangle_drop_types(spoken);
    free(plain);
    return spoken;
}
