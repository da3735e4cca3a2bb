#include "tool/profile/labels.h"

#include "base/memory.h"
#include "launch/text.h"

#include <stdlib.h>
#include <string.h>

const struct symbol *symbol_of_site(struct job *job, const struct profile_site *site)
{
    const struct symbol *symbol = symbol_in_job(job, site->place);
    /* The old C++ bindings are mostly inline functions. */
    while (symbol->inlined_into && symbol->function && strncmp(symbol->function, "MPI::", 5) == 0)
        symbol = symbol->inlined_into;
    return symbol;
}

char *label_of_place(struct job *job, const struct profile_site *site)
{
    return site->place ? symbol_describe(symbol_of_site(job, site))
                       : memory_copy_string("an unknown place");
}

char *label_of_scope(struct job *job, const struct profile_scope *scope)
{
    const char *name = profile_text_at(job, scope->name);
    const struct profile_site *origin = profile_at(job, scope->origin);
    if (*name || !origin)
        return memory_copy_string(*name ? name : "unnamed");
    char *place = label_of_place(job, origin),
         *label = text_format("%s at %s", origin->call, place);
    free(place);
    return label;
}
