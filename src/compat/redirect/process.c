/* Start-up, and undoing the one side effect that auditing has on a process.
 *
 * With an auditor present, glibc sizes static thread-local storage before it has seen the program's
 * libraries, so one that needs much of it (ThreadSanitizer, jemalloc) fails to load. The remedy is
 * to start the program again with a larger reserve. None of its code has run by then. */
#include "compat/redirect/redirect.h"

#include <fcntl.h>

#define TUNABLES "GLIBC_TUNABLES="
#define RESERVE "glibc.rtld.optional_static_tls="

enum { DEFAULT_RESERVE = 512, MOST_VARIABLES = 4096 };

char **process_arguments, **process_environment;
static size_t static_storage;
static bool has_started;

__attribute__((constructor)) static void remember(int argc, char **argv, char **environment)
{
    (void)argc;
    process_arguments = argv;
    process_environment = environment;
}

const char *process_variable(const char *name)
{
    for (char **entry = process_environment; entry && *entry; entry++)
        if (bare_after(*entry, name))
            return bare_after(*entry, name);
    return "";
}

bool process_read_link(const char *link, struct text *target)
{
    long length = bare_call(SYS_readlinkat, AT_FDCWD, (long)link, (long)target->bytes,
                            sizeof target->bytes - 1);
    target->length = length > 0 ? length : 0;
    target->bytes[target->length] = '\0';
    return length > 0;
}

static size_t static_storage_of(const struct link_map *library)
{
    /* A library's first segment holds its header, and starts at its base unless it is prelinked. */
    if (!(dynamic_entry(library, DT_FLAGS) & DF_STATIC_TLS) || !library->l_addr)
        return 0;
    const ElfW(Ehdr) *header = (const void *)library->l_addr;
    const ElfW(Phdr) *segments = (const void *)(library->l_addr + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

static size_t present_reserve(void)
{
    size_t reserve = DEFAULT_RESERVE;
    for (const char *rest = process_variable(TUNABLES); (rest = bare_find(rest, RESERVE));)
        for (rest = bare_after(rest, RESERVE), reserve = 0; *rest >= '0' && *rest <= '9'; rest++)
            reserve = reserve * 10 + (*rest - '0');
    return reserve;
}

/* Returns only on failure, and then the loader reports the library that does not fit. */
static void restart_with_reserve(size_t reserve)
{
    static struct text tunables, program;
    static char *environment[MOST_VARIABLES + 2];
    text_set(&tunables, TUNABLES);
    text_add(&tunables, process_variable(TUNABLES));
    text_add(&tunables, *process_variable(TUNABLES) ? ":" RESERVE : RESERVE);
    text_add_number(&tunables, reserve);
    int count = 0;
    environment[count++] = tunables.bytes;
    for (char **entry = process_environment; *entry; entry++) {
        if (count > MOST_VARIABLES)
            return;
        if (!bare_after(*entry, TUNABLES))
            environment[count++] = *entry;
    }
    /* Where the loader was run as a program, it has already dropped its own arguments. */
    if (process_read_link("/proc/self/exe", &program) && !bare_find(program.bytes, "/ld-linux"))
        bare_call(SYS_execve, (long)program.bytes, (long)process_arguments, (long)environment, 0);
}

LOADER_HOOK unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the loader's signature
LOADER_HOOK unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)lmid, (void)cookie;
    bool is_library = *map->l_name;
    if (has_started || !is_library)
        return 0;
    static_storage += static_storage_of(map);
    /* glibc's fixed surplus takes the first kilobyte, which is more than most programs need. */
    if (static_storage > 1024 && static_storage > present_reserve())
        restart_with_reserve(static_storage + 4096);
    return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the loader's signature
LOADER_HOOK void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    has_started |= flag == LA_ACT_CONSISTENT;
}
