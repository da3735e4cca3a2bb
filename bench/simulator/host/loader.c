#include "host/loader.h"

#include "host/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const void *contents(const struct image *image, uint64_t offset)
{
    return (const char *)image->header + offset;
}

static const Elf64_Shdr *section_at(const struct image *image, unsigned index)
{
    return (const Elf64_Shdr *)contents(image, image->header->e_shoff) + index;
}

static const Elf64_Shdr *sections_end(const struct image *image)
{
    return section_at(image, image->header->e_shnum);
}

void image_open(struct image *image, const char *path)
{
    *image = (struct image){.fd = open(path, O_RDONLY | O_CLOEXEC)};
    off_t bytes = lseek(image->fd, 0, SEEK_END);
    image->header = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, image->fd, 0);
    if (image->header == MAP_FAILED || memcmp(image->header, ELFMAG, SELFMAG) != 0)
        give_up(1, "cannot load %s; run the simulator through bench/simulate", path);
    for (const Elf64_Shdr *section = section_at(image, 0); section < sections_end(image); section++)
        if (section->sh_type == SHT_DYNSYM)
            image->imports = zeroed(section->sh_size / sizeof(Elf64_Sym), sizeof *image->imports);
}

void *loader_find_override(const char *name)
{
    char override[128];
    snprintf(override, sizeof override, "simulated_%s", name);
    return dlsym(RTLD_DEFAULT, override);
}

static uintptr_t resolve(struct image *image, uintptr_t base, const Elf64_Shdr *symbols,
                         uint64_t index)
{
    const Elf64_Sym *symbol = (const Elf64_Sym *)contents(image, symbols->sh_offset) + index;
    if (symbol->st_shndx != SHN_UNDEF)
        return base + symbol->st_value;
    const char *name =
        contents(image, section_at(image, symbols->sh_link)->sh_offset + symbol->st_name);
    void **found = &image->imports[index];
    if (!*found && !(*found = loader_find_override(name)) &&
        !(*found = dlsym(RTLD_DEFAULT, name)) && ELF64_ST_BIND(symbol->st_info) != STB_WEAK)
        give_up(1,
                "the program needs %s, which is in neither MPI, libc nor libm; name its source "
                "file too",
                name);
    return (uintptr_t)*found;
}

static void relocate(struct image *image, uintptr_t base, const Elf64_Shdr *section)
{
    const Elf64_Rela *entry = contents(image, section->sh_offset);
    for (size_t left = section->sh_size / sizeof *entry; left > 0; left--, entry++) {
        uintptr_t *word = (uintptr_t *)(base + entry->r_offset);
        switch (ELF64_R_TYPE(entry->r_info)) {
        case R_X86_64_RELATIVE:
            *word = base + entry->r_addend;
            break;
        case R_X86_64_64:
        case R_X86_64_GLOB_DAT:
        case R_X86_64_JUMP_SLOT:
            *word = entry->r_addend + resolve(image, base, section_at(image, section->sh_link),
                                              ELF64_R_SYM(entry->r_info));
            break;
        default:
            give_up(1,
                    "the program has a relocation of type %d; build it without ifunc, "
                    "target_clones and thread-local variables",
                    (int)ELF64_R_TYPE(entry->r_info));
        }
    }
}

/* The file's pages go over zeros, which are left where the segment is longer than its data. */
static void map_segment(const struct image *image, uintptr_t base, const Elf64_Phdr *segment)
{
    size_t lead = segment->p_vaddr % PAGE_BYTES;
    char *start = (char *)(base + segment->p_vaddr), *end = start + segment->p_filesz;
    int access = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : PROT_WRITE);
    if (mmap(start - lead, lead + segment->p_filesz, access, MAP_PRIVATE | MAP_FIXED, image->fd,
             (off_t)(segment->p_offset - lead)) == MAP_FAILED)
        give_up(1, "cannot map the program: %s; its folder must allow running files",
                strerror(errno));
    if (segment->p_memsz > segment->p_filesz)
        memset(end, 0, -(uintptr_t)end % PAGE_BYTES);
}

uintptr_t image_load(struct image *image, struct address_space *space)
{
    const Elf64_Phdr *segments = contents(image, image->header->e_phoff);
    size_t bytes = 0;
    for (int i = 0; i < image->header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            bytes = segments[i].p_vaddr + segments[i].p_memsz;
    uintptr_t base = (uintptr_t)memory_map_private(space, bytes);
    space->image_end = base + bytes;
    for (int i = 0; i < image->header->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_filesz)
            map_segment(image, base, &segments[i]);
    for (const Elf64_Shdr *section = section_at(image, 0); section < sections_end(image); section++)
        if (section->sh_type == SHT_RELA)
            relocate(image, base, section);
    return base;
}

void image_construct(const struct image *image, uintptr_t base)
{
    for (const Elf64_Shdr *section = section_at(image, 0); section < sections_end(image);
         section++) {
        void (**functions)(void *) = (void (**)(void *))(base + section->sh_addr);
        for (size_t i = 0; i < section->sh_size / sizeof *functions; i++)
            if (section->sh_type == SHT_INIT_ARRAY)
                functions[i](NULL);
            else if (section->sh_type == SHT_FINI_ARRAY)
                process_at_exit(functions[i], NULL);
    }
}

int image_run(const struct image *image, uintptr_t base, int count, char **arguments)
{
    return ((int (*)(int, char **, char **))(base + image->header->e_entry))(count, arguments,
                                                                             environ);
}
