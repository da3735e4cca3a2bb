#include "runtime/abi_mix.h"

#include "base/error.h"
#include "base/object.h"
#include "base/own_abi.h"
#include "runtime/profile.h"
#include "runtime/state.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>

static const struct {
    const char *word, *title;
} abis[LIBRARY_ABI_COUNT] = {
    [LIBRARY_STANDARD] = {"standard", "the standard ABI"},
    [LIBRARY_MPICH] = {"mpich", "MPICH"},
    [LIBRARY_OPENMPI] = {"openmpi", "Open MPI"},
};

_Atomic uintptr_t abi_mix_last_handle;

/* LIBRARY_ABI_COUNT unless the file is a library of an MPI. */
static enum library_abi abi_of_library(const char *path)
{
    const char *name = basename(path);
    if (strstr(name, "libmpi_abi.so") == name || strstr(name, "libhearth_fortran.so") == name)
        return LIBRARY_STANDARD;
    if (strstr(name, "libmpi") != name)
        return LIBRARY_ABI_COUNT;
    if (strstr(name, ".so.40"))
        return LIBRARY_OPENMPI;
    return strstr(name, ".so.12") ? LIBRARY_MPICH : LIBRARY_ABI_COUNT;
}

static const ElfW(Dyn) * dynamic_section(const struct dl_phdr_info *object)
{
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    return NULL;
}

/* The loader has added the base already, unless the section is read-only. */
static const char *string_table(const ElfW(Dyn) * entry, ElfW(Addr) base)
{
    while (entry->d_tag != DT_STRTAB && entry->d_tag != DT_NULL)
        entry++;
    return (const char *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0));
}

/* For each ABI, notes the first object that was linked with it. */
static int note_user(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const char **users = context;
    const ElfW(Dyn) *entry = dynamic_section(object);
    if (!entry || abi_of_library(object->dlpi_name) != LIBRARY_ABI_COUNT)
        return 0;
    for (const char *names = string_table(entry, object->dlpi_addr); entry->d_tag; entry++) {
        enum library_abi abi = entry->d_tag == DT_NEEDED ? abi_of_library(names + entry->d_un.d_val)
                                                         : LIBRARY_ABI_COUNT;
        if (abi != LIBRARY_ABI_COUNT && !users[abi])
            users[abi] = *object->dlpi_name ? object->dlpi_name : program_invocation_name;
    }
    return 0;
}

static bool mix_can_explain(int error)
{
    static const int of_handles[] = {MPI_ERR_COMM, MPI_ERR_TYPE,    MPI_ERR_ERRHANDLER,
                                     MPI_ERR_FILE, MPI_ERR_GROUP,   MPI_ERR_INFO,
                                     MPI_ERR_OP,   MPI_ERR_REQUEST, MPI_ERR_SESSION,
                                     MPI_ERR_WIN,  MPI_ERR_KEYVAL};
    for (size_t i = 0; i < LENGTH_OF(of_handles); i++)
        if (error == of_handles[i])
            return true;
    /* The process may have started MPI through the other library. */
    return error == MPI_ERR_OTHER && entry_mode_now() == ENTRY_CLOSED &&
           !runtime_world_is_finalized();
}

/* What has the standard ABI is likely to be the user's own code. */
static _Noreturn void name_mix(const char *when, const char *const users[], enum library_abi other)
{
    enum library_abi own = own_abi.which, kept = other == LIBRARY_STANDARD ? own : other;
    enum library_abi rebuilt = kept == own ? other : own;
    bool is_either = rebuilt != LIBRARY_STANDARD;
    die("%s: %s was built for %s and %s for %s, but a process can have only one ABI; "
        "compile and link the latter with --abi=%s%s%s",
        when, users[kept], abis[kept].title, users[rebuilt], abis[rebuilt].title, abis[kept].word,
        is_either ? ", or the former with --abi=" : "", is_either ? abis[rebuilt].word : "");
}

static void check_libraries(const char *call)
{
    const char *users[LIBRARY_ABI_COUNT] = {0};
    dl_iterate_phdr(note_user, users);
    if (!users[own_abi.which])
        users[own_abi.which] = program_invocation_name;
    for (enum library_abi other = 0; other < LIBRARY_ABI_COUNT; other++)
        if (other != own_abi.which && users[other])
            name_mix(call, users, other);
}

/* The ABI of the library that gets the process's calls, unless that is one of Hearth's. */
static enum library_abi abi_of_other_mpi(void)
{
    Dl_info first, first_of_hearth;
    if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &first) ||
        !dladdr(dlsym(RTLD_DEFAULT, "HEARTH_watch_calls"), &first_of_hearth) ||
        first.dli_fbase == first_of_hearth.dli_fbase)
        return LIBRARY_ABI_COUNT;
    return abi_of_library(first.dli_fname);
}

/* If the loader finds another MPI first, no call will come here to fail, and that MPI will crash on
 * our handles. That is usual in Fortran, where only the bindings need the C library. */
__attribute__((constructor)) static void check_at_start(void)
{
    const char *users[LIBRARY_ABI_COUNT] = {0};
    dl_iterate_phdr(note_user, users);
    for (enum library_abi other = 0; other < LIBRARY_ABI_COUNT; other++)
        if (other != own_abi.which && users[other] && users[own_abi.which] &&
            abi_of_other_mpi() == other)
            name_mix("at start", users, other);
}

/* Knows the predefined communicators, datatypes and operations, if the error is about that kind;
 * gives this ABI for anything else. Open MPI's are addresses of objects, so code for it does not
 * link with another library. */
static enum library_abi abi_of_handle(uint32_t handle, int error)
{
    static const struct {
        int error;
        enum object_kind kind;
        uint32_t first_of_mpich, count;
    } kinds[] = {{MPI_ERR_COMM, OBJECT_COMM, COMM_WORLD_OF_MPICH, 2},
                 {MPI_ERR_TYPE, OBJECT_DATATYPE, 0x4c000000, 1 << 16},
                 {MPI_ERR_OP, OBJECT_OP, 0x58000000, 16}};
    for (size_t i = 0; i < LENGTH_OF(kinds); i++) {
        if (kinds[i].error != error)
            continue;
        if (handle - kinds[i].first_of_mpich < kinds[i].count)
            return LIBRARY_MPICH;
        if (handle < OBJECT_FIRST_INDEX && object_find(handle, kinds[i].kind))
            return LIBRARY_STANDARD;
    }
    return own_abi.which;
}

static void check_handle(const char *call, uint32_t handle, int error)
{
    enum library_abi own = own_abi.which, other = abi_of_handle(handle, error);
    if (other != own)
        die("%s: %#x is a handle of %s, but %s was linked for %s, and a process can have only one "
            "ABI; compile and link all its parts with --abi=%s",
            call, handle, abis[other].title, program_invocation_name, abis[own].title,
            abis[other == LIBRARY_STANDARD ? own : other].word);
}

void abi_mix_check(const char *call, int error)
{
    uintptr_t handle = atomic_exchange_explicit(&abi_mix_last_handle, 0, memory_order_relaxed);
    if (!mix_can_explain(error))
        return;
    check_libraries(call);
    /* A smaller one may be what a foreign ABI's glue has made of a constant of its own. */
    if (handle >= OBJECT_INDEX_LIMIT)
        check_handle(call, (uint32_t)handle, error);
}
