#include "tool/symbols/module_file.h"

#include "base/process_threads.h"
#include "launch/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The fingerprint reads notes, and so the segments, only once the headers are known to be whole. */
static bool has_fingerprint(const char *image, size_t bytes, uint64_t fingerprint)
{
    const ElfW(Ehdr) *header = (const void *)image;
    if (bytes < sizeof *header || memcmp(image, ELFMAG, SELFMAG) != 0 || header->e_phoff > bytes ||
        header->e_phnum > (bytes - header->e_phoff) / sizeof(ElfW(Phdr)))
        return false;
    struct dl_phdr_info info = {.dlpi_addr = (uintptr_t)image,
                                .dlpi_phdr = (const void *)(image + header->e_phoff),
                                .dlpi_phnum = header->e_phnum};
    for (const ElfW(Phdr) *at = info.dlpi_phdr; at < info.dlpi_phdr + info.dlpi_phnum; at++)
        if (at->p_type == PT_LOAD && at->p_filesz &&
            (at->p_offset > bytes || at->p_filesz > bytes - at->p_offset))
            return false;
    return module_fingerprint(&info, true) == fingerprint;
}

static int open_if_same(const char *path, uint64_t fingerprint)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    struct stat file;
    void *image = fstat(fd, &file) == 0 ? mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                                        : MAP_FAILED;
    bool is_same = image != MAP_FAILED && has_fingerprint(image, file.st_size, fingerprint);
    if (image != MAP_FAILED)
        munmap(image, file.st_size);
    if (is_same)
        return fd;
    close(fd);
    return -1;
}

int module_file_open(const struct module_record *module)
{
    int fd = open_if_same(module->path, module->fingerprint);
    if (fd >= 0)
        return fd;
    int pid = process_find(module->pid_namespace, module->pid);
    char *paths[] = {text_format("/proc/%d/root%s", pid, module->path),
                     text_format("/proc/%d/exe", pid)};
    for (size_t i = 0; i < LENGTH_OF(paths); i++) {
        if (fd < 0)
            fd = open_if_same(paths[i], module->fingerprint);
        free(paths[i]);
    }
    return fd;
}
