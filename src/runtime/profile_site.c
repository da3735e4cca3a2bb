#include "runtime/profile_site.h"

#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

enum { MOST_FRAMES = 12 };

struct module_search {
    uintptr_t address;
    const char *name; /* NULL if no module has it; empty for the program */
};

struct frame {
    uintptr_t address;
    const uintptr_t *stack; /* the stack pointer at its call */
};

/* From the instrumented entry's caller to the first frame that is the program's. */
struct path {
    struct caller caller;
    struct frame frames[MOST_FRAMES];
    int count;
};

static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

static int look_in_module(struct dl_phdr_info *loaded, size_t bytes, void *wanted)
{
    struct module_search *module = wanted;
    (void)bytes;
    for (int i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &loaded->dlpi_phdr[i];
        if (part->p_type == PT_LOAD &&
            module->address - loaded->dlpi_addr - part->p_vaddr < part->p_memsz) {
            module->name = loaded->dlpi_name;
            return true;
        }
    }
    return false;
}

static const char *module_at(uintptr_t address)
{
    struct module_search module = {address, NULL};
    dl_iterate_phdr(look_in_module, &module);
    return module.name;
}

/* This library, or Fortran or C++ bindings under any ABI's name for them. */
static bool is_binding(uintptr_t address)
{
    static const char *const names[] = {"libhearth_fortran.", "libmpifort.",   "libmpichfort.",
                                        "libmpi_mpifh.",      "libmpi_usempi", "libmpi_cxx.",
                                        "libmpichcxx.",       "libmpicxx.",    NULL};
    const char *module = module_at(address);
    return module &&
           (module == module_at((uintptr_t)is_binding) || starts_with_any(basename(module), names));
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct path *path = argument;
    struct frame frame = {_Unwind_GetIP(context), (const uintptr_t *)_Unwind_GetCFA(context)};
    if ((const char *)frame.stack <= path->caller.frame)
        return _URC_NO_REASON;
    if (!path->count && frame.address != path->caller.address)
        return _URC_NO_REASON;
    path->frames[path->count++] = frame;
    return path->count < MOST_FRAMES && is_binding(frame.address) ? _URC_NO_REASON
                                                                  : _URC_END_OF_STACK;
}

/* Where `frame` keeps its return address, or NULL if that is in doubt. On x86 it is the frame's
 * last word; other processors keep it among the saved registers. */
static __attribute__((no_sanitize_address)) const uintptr_t *return_slot(const struct frame *frame)
{
    const struct frame *outer = frame + 1;
    if (outer->stack[-1] == outer->address)
        return outer->stack - 1;
    const uintptr_t *found = NULL;
    for (const uintptr_t *word = frame->stack; word < outer->stack; word++)
        if (*word == outer->address) {
            if (found)
                return NULL;
            found = word;
        }
    return found;
}

static void *make_site(const char *call, code_address place)
{
    static const char *const polls[] = {"MPI_Test",
                                        "MPI_Iprobe",
                                        "MPI_Improbe",
                                        "MPI_Parrived",
                                        "MPI_Win_test",
                                        "MPI_Request_get_status",
                                        NULL};
    struct profile_site *site = store_allocate(sizeof *site, false);
    if (site) {
        snprintf(site->call, sizeof site->call, "%s", call);
        site->place = place;
        site->is_poll = starts_with_any(call, polls);
    }
    return site;
}

static void *make_site_without_place(const void *call)
{
    return make_site(call, 0);
}

struct store_entry *site_without_place(const char *call)
{
    return store_require(call, 0, make_site_without_place, call) ? store_find(call, 0) : NULL;
}

/* Indexes the frames of our own, and returns the owner of the entry for the last frame. */
static const void *index_steps(const char *call, const struct path *path)
{
    const void *owner = call;
    for (int i = 0; i < path->count - 1; i++) {
        const struct frame *frame = &path->frames[i];
        const struct store_entry *entry = store_find(owner, frame->address);
        if (!entry) {
            const char *slot = (const char *)return_slot(frame);
            entry = store_add(owner, frame->address, NULL, slot ? slot - path->caller.frame : 0);
        }
        owner = entry;
    }
    return owner;
}

static COLD struct store_entry *learn_path(const char *call, struct caller caller)
{
    struct store_entry *unknown = site_without_place(call);
    if (!unknown)
        return NULL;
    int programs_errno = errno;
    struct path path = {.caller = caller, .frames = {{caller.address, NULL}}};
    if (is_binding(caller.address))
        _Unwind_Backtrace(add_frame, &path);
    uintptr_t last = path.frames[max64(path.count - 1, 0)].address;
    code_address place = code_address_of_call((const void *)last);
    errno = programs_errno;
    store_lock();
    const void *owner = index_steps(call, &path);
    struct store_entry *entry = store_find(owner, last);
    if (!entry) {
        void *site = place ? make_site(call, place) : NULL;
        entry = store_add(owner, last, site ? site : unknown->record, 0);
    }
    store_unlock();
    return entry->record ? entry : unknown;
}

__attribute__((no_sanitize_address)) struct store_entry *site_of_caller(const char *call,
                                                                        struct caller caller)
{
    struct store_entry *entry = store_find(call, caller.address);
    while (entry && entry->number)
        entry = store_find(entry, *(const uintptr_t *)(caller.frame + entry->number));
    return likely(entry && entry->record) ? entry : learn_path(call, caller);
}
