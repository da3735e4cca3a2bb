#include "launch/abi_program.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The file may be damaged, so every offset in it goes through one of these two. */

static const void *array_at(const struct abi_program *program, uint64_t offset, uint64_t count,
                            size_t size)
{
    bool fits = offset <= program->size && count <= (program->size - offset) / size;
    return fits && offset % sizeof(uint64_t) == 0 ? program->bytes + offset : NULL;
}

static const char *string_at(const struct abi_program *program, uint64_t offset)
{
    bool ends =
        offset < program->size && memchr(program->bytes + offset, 0, program->size - offset);
    return ends ? program->bytes + offset : "";
}

static const Elf64_Ehdr *header_of(const struct abi_program *program)
{
    return (const Elf64_Ehdr *)program->bytes;
}

static uint64_t offset_of_address(const Elf64_Phdr *segments, int count, uint64_t address)
{
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    return 0;
}

static void note_dependency(struct abi_program *program, int64_t tag, const char *text)
{
    if (tag == DT_RPATH)
        program->rpath = text;
    else if (tag == DT_RUNPATH)
        program->runpath = text;
    else if (!program->mpi_library &&
             (strstr(text, "libmpi") == text || strstr(text, "libhearth") == text))
        program->mpi_library = text;
    else if (strstr(text, "libgomp") == text || strstr(text, "libomp") == text ||
             strstr(text, "libiomp") == text || strstr(text, "libnvomp") == text)
        program->needs_openmp = true;
}

static void read_dependencies(struct abi_program *program, const Elf64_Phdr *segments,
                              const Elf64_Phdr *dynamic)
{
    uint64_t count = dynamic->p_filesz / sizeof(Elf64_Dyn), strings = 0;
    const Elf64_Dyn *entries = array_at(program, dynamic->p_offset, count, sizeof *entries);
    for (uint64_t i = 0; entries && i < count; i++)
        if (entries[i].d_tag == DT_STRTAB)
            strings =
                offset_of_address(segments, header_of(program)->e_phnum, entries[i].d_un.d_ptr);
    for (uint64_t i = 0; strings && i < count; i++) {
        int64_t tag = entries[i].d_tag;
        if (tag == DT_NEEDED || tag == DT_RPATH || tag == DT_RUNPATH)
            note_dependency(program, tag, string_at(program, strings + entries[i].d_un.d_val));
    }
}

static bool read_segments(struct abi_program *program)
{
    const Elf64_Ehdr *header = header_of(program);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    const Elf64_Phdr *segments =
        array_at(program, header->e_phoff, header->e_phnum, sizeof *segments);
    program->is_static = true;
    for (int i = 0; segments && i < header->e_phnum; i++) {
        if (segments[i].p_type == PT_INTERP)
            program->is_static = false;
        if (segments[i].p_type == PT_DYNAMIC)
            read_dependencies(program, segments, &segments[i]);
    }
    return segments != NULL;
}

bool abi_program_open(const char *path, struct abi_program *program)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        file.st_size < (off_t)sizeof(Elf64_Ehdr))
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const char *bytes = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return false;
    *program = (struct abi_program){.bytes = bytes, .size = file.st_size};
    if (read_segments(program))
        return true;
    abi_program_close(program);
    return false;
}

void abi_program_close(struct abi_program *program)
{
    munmap((void *)program->bytes, program->size);
}

static bool defines(const struct abi_program *program, const Elf64_Shdr *table, uint64_t strings,
                    const char *name)
{
    uint64_t count = table->sh_size / sizeof(Elf64_Sym);
    const Elf64_Sym *symbols = array_at(program, table->sh_offset, count, sizeof *symbols);
    for (uint64_t i = 0; symbols && i < count; i++)
        if (symbols[i].st_shndx != SHN_UNDEF &&
            strcmp(string_at(program, strings + symbols[i].st_name), name) == 0)
            return true;
    return false;
}

bool abi_program_mentions(const struct abi_program *program, const char *text)
{
    return memmem(program->bytes, program->size, text, strlen(text)) != NULL;
}

bool abi_program_embeds_mpi(const struct abi_program *program)
{
    const Elf64_Ehdr *header = header_of(program);
    const Elf64_Shdr *sections =
        array_at(program, header->e_shoff, header->e_shnum, sizeof *sections);
    /* Profilers and serial stand-ins define MPI_Init, but only a real MPI defines PMPI_Init. */
    for (int i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
            return defines(program, &sections[i], sections[sections[i].sh_link].sh_offset,
                           "PMPI_Init");
    /* A stripped file still holds the names of its MPI's settings. */
    return program->is_static && abi_program_mentions(program, "MPI_Init_thread") &&
           (abi_program_mentions(program, "MPIR_CVAR_") ||
            abi_program_mentions(program, "OMPI_MCA_"));
}
