/* Deciding which of Hearth's libraries, if any, stands in for the one that the loader seeks. */
#include "compat/redirect/redirect.h"

#include <fcntl.h>
#include <unistd.h>

#define OWN_NAME "/hearth/libredirect.so"

static const struct redirect_abi {
    const char *word, *folder, *library;
} abis[] = {
    {"standard", "/", "libmpi_abi.so.1"},
    {"mpich", "/hearth/mpich/", "libmpi.so.12"},
    {"openmpi", "/hearth/openmpi/", "libmpi.so.40"},
};
static const struct redirect_abi *const abis_end = abis + sizeof abis / sizeof *abis;

/* Copies of what the environment said at the start: the program may change it later. */
static struct text library_folder;
static const struct redirect_abi *forced_abi;

/* The loader asks about libc before any of the program runs, so this is in time. */
static void read_environment(void)
{
    const char *list = process_variable("LD_AUDIT="), *end = bare_find(list, OWN_NAME),
               *start = end;
    while (end && start > list && start[-1] != ':')
        start--;
    text_add_part(&library_folder, start, end);
    for (const struct redirect_abi *abi = abis; abi < abis_end; abi++)
        if (bare_equal(process_variable("HEARTH_ABI="), abi->word))
            forced_abi = abi;
}

void search_add_own_folders(struct text *list)
{
    if (!library_folder.length)
        read_environment();
    text_add(list, library_folder.bytes);
    text_add(list, "/hearth");
    for (const struct redirect_abi *abi = abis; abi < abis_end; abi++) {
        text_add(list, ":");
        text_add(list, library_folder.bytes);
        text_add(list, abi->folder);
    }
}

static const char *base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

/* Makes "libmpi.so.12" of "libmpi.so.12.6.2", and of a Python wheel's "libmpi-9f2c.so.12.6.2".
 * False for a name without a version. */
static bool derive_soname(const char *name, struct text *soname)
{
    const char *suffix = bare_find(name, ".so."), *hash = bare_find(name, "-");
    if (!suffix)
        return false;
    const char *end = bare_after(suffix, ".so.");
    while (*end && *end != '.')
        end++;
    soname->length = 0;
    text_add_part(soname, name, hash && hash < suffix ? hash : suffix);
    text_add_part(soname, suffix, end);
    return true;
}

/* Follows every link, so that "libmpi.so" shows its version. False if there is no such file. */
static bool resolve(const char *path, struct text *target)
{
    static struct text link;
    long descriptor = bare_call(SYS_openat, AT_FDCWD, (long)path, O_PATH | O_CLOEXEC, 0);
    if (descriptor < 0)
        return false;
    text_set(&link, "/proc/self/fd/");
    text_add_number(&link, descriptor);
    if (!process_read_link(link.bytes, target))
        text_set(target, path);
    bare_call(SYS_close, descriptor, 0, 0, 0);
    return true;
}

static char *own_library(const struct redirect_abi *abi, const char *soname)
{
    static struct text path;
    text_set(&path, library_folder.bytes);
    text_add(&path, abi->folder);
    text_add(&path, soname);
    /* lib/ itself may be shared with other packages. */
    bool may_be_own = abi != abis || bare_equal(soname, abi->library);
    return may_be_own && bare_call(SYS_faccessat, AT_FDCWD, (long)path.bytes, R_OK, 0) == 0
               ? path.bytes
               : NULL;
}

/* Programs probe for libraries with dlopen, so such a search goes on until it has found a file. */
static char *refuse(const char *sought, const char *soname, const char *reason, const char *word)
{
    static struct text message, last_refused;
    if (process_has_started && base_name(sought) == sought)
        return (char *)sought;
    if (bare_equal(last_refused.bytes, soname))
        return NULL;
    text_set(&last_refused, soname);
    text_set(&message, "hearth: the program asks for ");
    text_add(&message, soname);
    text_add(&message, reason);
    text_add(&message, word);
    text_add(&message, "\n");
    bare_call(SYS_write, STDERR_FILENO, (long)message.bytes, (long)message.length, 0);
    return NULL;
}

/* Hearth has only the part of Open MPI's C++ bindings that including mpi.h drags in. An object that
 * really uses them keeps Open MPI's library, which then runs on Hearth's C interface. */
static bool uses_cxx_bindings(const struct link_map *object)
{
    const char *name = dynamic_address(object, DT_STRTAB);
    for (const char *end = name + dynamic_entry(object, DT_STRSZ); name < end;
         name += bare_length(name) + 1)
        if (bare_equal(name, "_ZN3MPI10COMM_WORLDE") ||
            bare_equal(name, "_ZN3MPI20InitializeInterceptsEv"))
            return true;
    return false;
}

/* Returns `sought` to leave the search alone, and NULL to make it fail. */
static char *substitute(const char *sought, const char *soname, const struct link_map *seeker)
{
    if (bare_equal(soname, "libmpi_cxx.so.40") && uses_cxx_bindings(seeker))
        return (char *)sought;
    for (const struct redirect_abi *abi = abis; abi < abis_end; abi++) {
        char *own = own_library(abi, soname);
        if (own && forced_abi && abi != forced_abi)
            return refuse(sought, soname, ", which has another ABI than the one chosen; use --abi ",
                          abi->word);
        if (own)
            return own;
    }
    if (bare_after(soname, "libmpi.so.") || bare_after(soname, "libmpich.so."))
        return refuse(sought, soname, ", an MPI whose ABI this Hearth lacks; rebuild it with ",
                      "mpicc");
    return (char *)sought;
}

/* Called with the name as the program gave it, and then with each path that the loader tries. */
// NOLINTNEXTLINE(readability-non-const-parameter): the loader's signature
LOADER_HOOK char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    static struct text file, soname;
    (void)flag;
    if (!library_folder.length)
        read_environment();
    if (!bare_after(base_name(name), "libmpi"))
        return (char *)name;
    if (forced_abi && bare_equal(name, "libmpi.so"))
        return own_library(forced_abi, forced_abi->library);
    bool is_path = base_name(name) != name;
    if ((is_path && !resolve(name, &file)) ||
        !(derive_soname(base_name(name), &soname) ||
          (is_path && derive_soname(base_name(file.bytes), &soname))))
        return (char *)name;
    return substitute(name, soname.bytes, (const struct link_map *)*cookie);
}
