/* Start-up, and undoing the one side effect that auditing has on a process.
 *
 * With an auditor present, glibc lays out static thread-local storage before it has seen the
 * program's libraries. Theirs then comes out of the reserve that is meant for dlopen, which the
 * launcher has enlarged a little. A library that needs more (ThreadSanitizer, jemalloc) would fail
 * to load, or make a later one fail. The remedy is to start the program again with a larger
 * reserve. None of its code has run by then. A library also needs that if another object *borrows*
 * one of its thread-local variables, as a program does with an OpenMP threadprivate one.
 *
 * No reserve helps a library that aligns such storage more strictly than the loader has. That
 * program starts again unaudited, and finds Hearth's libraries by LD_LIBRARY_PATH. It preloads this
 * library, whose constructor puts LD_AUDIT back for its children. */
#include "compat/redirect/redirect.h"

#include <fcntl.h>

#define TUNABLES "GLIBC_TUNABLES="
#define RESERVE "glibc.rtld.optional_static_tls="
#define HIDDEN_AUDIT "lD_AUDIT="

enum { DEFAULT_RESERVE = 512, LOADERS_ALIGNMENT = 64, MOST_VARIABLES = 4096 };

char **process_arguments, **process_environment;
static size_t static_storage;
bool process_has_started;

__attribute__((constructor)) static void remember(int argc, char **argv, char **environment)
{
    (void)argc;
    process_arguments = argv;
    process_environment = environment;
    for (char **entry = environment; entry && *entry; entry++)
        if (bare_after(*entry, HIDDEN_AUDIT))
            **entry = 'L';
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

static bool uses_static_storage(const struct link_map *object)
{
    return dynamic_entry(object, DT_FLAGS) & DF_STATIC_TLS;
}

/* The C library's variables, which libm and others borrow, have their room already. The two of
 * std::call_once, which many programs borrow, fit in what the launcher has added. */
static bool has_room(const char *name)
{
    return bare_equal(name, "errno") || bare_equal(name, "__h_errno") ||
           bare_equal(name, "__resp") || bare_equal(name, "_ZSt11__once_call") ||
           bare_equal(name, "_ZSt15__once_callable");
}

static bool borrows_storage(const struct link_map *object)
{
    const ElfW(Rela) *relocations = dynamic_address(object, DT_RELA);
    const ElfW(Sym) *symbols = dynamic_address(object, DT_SYMTAB);
    const char *names = dynamic_address(object, DT_STRTAB);
    size_t count = dynamic_entry(object, DT_RELASZ) / sizeof *relocations;
    for (size_t i = dynamic_entry(object, DT_RELACOUNT); i < count; i++) {
        uint32_t type = ELF64_R_TYPE(relocations[i].r_info);
        if (type != R_X86_64_TPOFF64 && type != R_AARCH64_TLS_TPREL)
            continue;
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        const char *name = names + symbol->st_name;
        if (symbol->st_shndx == SHN_UNDEF && *name && !has_room(name))
            return true;
    }
    return false;
}

/* NULL unless it is a library with thread-local storage. */
static const ElfW(Phdr) * storage_of(const struct link_map *library)
{
    /* A library's first segment holds its header, and starts at its base unless it is prelinked. */
    if (!*library->l_name || !library->l_addr)
        return NULL;
    const ElfW(Ehdr) *header = (const void *)library->l_addr;
    const ElfW(Phdr) *segments = (const void *)(library->l_addr + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            return &segments[i];
    return NULL;
}

static size_t present_reserve(void)
{
    size_t reserve = DEFAULT_RESERVE;
    for (const char *rest = process_variable(TUNABLES); (rest = bare_find(rest, RESERVE));)
        for (rest = bare_after(rest, RESERVE), reserve = 0; *rest >= '0' && *rest <= '9'; rest++)
            reserve = reserve * 10 + (*rest - '0');
    return reserve;
}

/* The new variables come first, and replace some old ones. Returns only on
 * failure, and then the loader reports the library that does not fit. */
static void restart(struct text added[], int count, bool (*is_replaced)(const char *entry))
{
    static struct text program;
    static char *environment[MOST_VARIABLES + 2];
    for (int i = 0; i < count; i++)
        environment[i] = added[i].bytes;
    for (char **entry = process_environment; *entry; entry++) {
        if (count > MOST_VARIABLES)
            return;
        if (!is_replaced(*entry))
            environment[count++] = *entry;
    }
    environment[count] = NULL;
    /* Where the loader was run as a program, it has already dropped its own arguments. */
    if (process_read_link("/proc/self/exe", &program) && !bare_find(program.bytes, "/ld-linux"))
        bare_call(SYS_execve, (long)program.bytes, (long)process_arguments, (long)environment, 0);
}

static bool is_tunables(const char *entry)
{
    return bare_after(entry, TUNABLES);
}

static void restart_with_reserve(size_t reserve)
{
    static struct text tunables;
    text_set(&tunables, TUNABLES);
    text_add(&tunables, process_variable(TUNABLES));
    text_add(&tunables, *process_variable(TUNABLES) ? ":" RESERVE : RESERVE);
    text_add_number(&tunables, reserve);
    restart(&tunables, 1, is_tunables);
}

static bool steers_loading(const char *entry)
{
    return bare_after(entry, "LD_AUDIT=") || bare_after(entry, "LD_LIBRARY_PATH=") ||
           bare_after(entry, "LD_PRELOAD=");
}

static void add_old_value(struct text *variable, const char *name)
{
    text_add(variable, *process_variable(name) ? ":" : "");
    text_add(variable, process_variable(name));
}

static void restart_unaudited(void)
{
    static struct text added[3];
    text_set(&added[0], HIDDEN_AUDIT);
    text_add(&added[0], process_variable("LD_AUDIT="));
    text_set(&added[1], "LD_LIBRARY_PATH=");
    search_add_own_folders(&added[1]);
    add_old_value(&added[1], "LD_LIBRARY_PATH=");
    /* By its bare name, as the loader splits this list at spaces too. */
    text_set(&added[2], "LD_PRELOAD=libredirect.so");
    add_old_value(&added[2], "LD_PRELOAD=");
    restart(added, 3, steers_loading);
}

static void make_room(const struct link_map *library)
{
    const ElfW(Phdr) *storage = storage_of(library);
    if (!storage)
        return;
    if (storage->p_align > LOADERS_ALIGNMENT)
        restart_unaudited();
    static_storage += storage->p_memsz + storage->p_align;
    if (static_storage + DEFAULT_RESERVE > present_reserve())
        restart_with_reserve(static_storage + present_reserve() + 4096);
}

LOADER_HOOK unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the loader's signature
LOADER_HOOK unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)lmid, (void)cookie;
    static bool is_any_borrowed;
    if (process_has_started)
        return 0;
    bool may_borrow = !*map->l_name || uses_static_storage(map);
    /* Finding the lender would take the loader's work, so from here on every library counts. */
    if (!is_any_borrowed && may_borrow && borrows_storage(map)) {
        is_any_borrowed = true;
        for (const struct link_map *earlier = map->l_prev; earlier; earlier = earlier->l_prev)
            if (!uses_static_storage(earlier))
                make_room(earlier);
    }
    if (is_any_borrowed || uses_static_storage(map))
        make_room(map);
    return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the loader's signature
LOADER_HOOK void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    process_has_started |= flag == LA_ACT_CONSISTENT;
}
