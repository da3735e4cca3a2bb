/* What a program's file says about the MPI that it uses. */
#ifndef HEARTH_LAUNCH_ABI_PROGRAM_H
#define HEARTH_LAUNCH_ABI_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

/* A mapped ELF file. The strings point into the mapping. */
struct abi_program {
    const char *bytes;
    size_t size;
    bool is_static, needs_openmp;
    const char *mpi_library; /* the first needed libmpi* or libhearth*, or NULL */
    const char *rpath, *runpath;
};

/* False unless the path names an ELF file of this machine's word size. */
bool abi_program_open(const char *path, struct abi_program *program);
void abi_program_close(struct abi_program *program);

bool abi_program_mentions(const struct abi_program *program, const char *text);

/* Whether a whole MPI library was linked into the file. */
bool abi_program_embeds_mpi(const struct abi_program *program);

#endif
