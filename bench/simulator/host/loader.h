/* Loads one shared object many times. dlopen would load it once, and at an address of its choice.
 */
#pragma once

#include "host/memory.h"

#include <elf.h>

struct image {
    int fd;
    const Elf64_Ehdr *header; /* the whole file */
    void **imports;           /* by symbol, as they are found */
};

void image_open(struct image *image, const char *path);
/* Maps and relocates a copy. Returns its address. */
uintptr_t image_load(struct image *image, struct address_space *space);
/* Runs a copy's constructors, and leaves its destructors for the process's exit. */
void image_construct(const struct image *image, uintptr_t base);
/* The entry point is a main function. */
int image_run(const struct image *image, uintptr_t base, int count, char **arguments);

/* What a process gets for a name that it does not define: simulated_NAME, or NULL. */
void *loader_find_override(const char *name);
