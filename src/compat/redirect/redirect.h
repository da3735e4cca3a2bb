/* libredirect.so gives a program Hearth's libraries in place of another MPI's.
 *
 * mpiexec names it in LD_AUDIT, so the loader consults it (rtld-audit(7)) about every library that
 * it looks for. Unlike LD_LIBRARY_PATH that beats DT_RPATH and absolute paths. Unlike LD_PRELOAD it
 * needs no guess of the ABI, and loads no MPI into a process that asks for none.
 *
 * The loader holds its lock during each call, so static buffers are safe. */
#ifndef HEARTH_COMPAT_REDIRECT_REDIRECT_H
#define HEARTH_COMPAT_REDIRECT_REDIRECT_H

#include "compat/redirect/bare.h"

#include <link.h>

#define LOADER_HOOK __attribute__((visibility("default")))

/* As the process was started. */
extern char **process_arguments, **process_environment;

/* Whether the loader has the libraries that the program starts with, so that a search is a
 * dlopen's. */
extern bool process_has_started;

/* The variable's value, or "". `name` ends in '='. */
const char *process_variable(const char *name);

bool process_read_link(const char *link, struct text *target);

/* Adds the folders of this library and of those that it substitutes, with colons between them. */
void search_add_own_folders(struct text *list);

/* The value of an entry in a loaded object's dynamic section, or 0. */
static inline ElfW(Xword) dynamic_entry(const struct link_map *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the base to such an entry already, unless the section is read-only. */
static inline const void *dynamic_address(const struct link_map *object, ElfW(Sxword) tag)
{
    ElfW(Addr) address = dynamic_entry(object, tag);
    return (const void *)(address < object->l_addr ? address + object->l_addr : address);
}

#endif
