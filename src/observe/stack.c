#include "observe/stack.h"

#include "base/fork.h"
#include "base/hash.h"
#include "base/process_threads.h"
#include "shm/heap.h"

#include <errno.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_UNWOUND = 512, OUTER_FRAMES_KEPT = 16 };

typedef ElfW(Phdr) program_header;

/* The loaded segment in which all the bytes lie, if it has `flags` and none that is `forbidden`. */
static const program_header *segment_holding(const struct dl_phdr_info *info, uint64_t address,
                                             uint64_t bytes, uint32_t flags, uint32_t forbidden)
{
    for (const program_header *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
        if (at->p_type == PT_LOAD && (at->p_flags & (flags | forbidden)) == flags &&
            bytes <= at->p_filesz && address - at->p_vaddr <= at->p_filesz - bytes)
            return at;
    return NULL;
}

static bool has_code_at(const struct dl_phdr_info *info, uintptr_t address)
{
    return segment_holding(info, address - info->dlpi_addr, 1, PF_X, 0);
}

uint64_t module_fingerprint(const struct dl_phdr_info *info, bool is_file)
{
    const program_header *headers = info->dlpi_phdr;
    uint64_t hash = hash_add_bytes(0, headers, info->dlpi_phnum * sizeof *headers);
    for (const program_header *note = headers; note < headers + info->dlpi_phnum; note++) {
        /* patchelf can leave the header of a note behind, pointing at anything. */
        const program_header *segment =
            note->p_type == PT_NOTE
                ? segment_holding(info, note->p_vaddr, note->p_filesz, PF_R, PF_W)
                : NULL;
        if (!segment)
            continue;
        uintptr_t at = note->p_vaddr + (is_file ? segment->p_offset - segment->p_vaddr : 0);
        hash = hash_add_bytes(hash, (const void *)(info->dlpi_addr + at), note->p_filesz);
    }
    return hash;
}

/* The job's list of modules. */

static const struct module_record *find_module(struct job *job, uint32_t id)
{
    /* Pairs with the release in list_module. */
    shared_address at = atomic_load_explicit(&job->header->modules, memory_order_acquire);
    while (at) {
        const struct module_record *module = job_at(job, at);
        if (module->id == id)
            return module;
        at = module->next;
    }
    return NULL;
}

const struct module_record *module_of_address(struct job *job, code_address address)
{
    return address ? find_module(job, address >> CODE_MODULE_SHIFT) : NULL;
}

/* Ranks that race may each list the module, which does no harm. */
static void list_module(const struct module_record *model, const char *path)
{
    size_t path_bytes = strlen(path) + 1;
    shared_address address =
        heap_allocate(own_job, HEAP_RECORDS, sizeof *model + path_bytes, NODE_ANY);
    if (!address)
        return;
    struct module_record *module = job_at(own_job, address);
    *module = *model;
    memcpy(module->path, path, path_bytes);
    module->next = atomic_load_explicit(&own_job->header->modules, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(&own_job->header->modules, &module->next, address,
                                                  memory_order_release, memory_order_relaxed))
        continue;
}

void stack_import(const struct stack *stack, struct job *origin)
{
    for (int i = 0; i < stack->depth; i++) {
        const struct module_record *module = module_of_address(origin, stack->frames[i]);
        if (module && !find_module(own_job, module->id))
            list_module(module, module->path);
    }
}

/* The path in a line of /proc/self/maps, if that maps a file at the address. */
static const char *path_if_at(char *line, uintptr_t address)
{
    static const char deleted[] = " (deleted)\n";
    char *rest, *path = strchr(line, '/');
    if (!path || address < strtoull(line, &rest, 16) || address >= strtoull(rest + 1, NULL, 16))
        return NULL;
    char *mark = strstr(path, deleted);
    path[mark ? (size_t)(mark - path) : strcspn(path, "\n")] = '\0';
    return path;
}

/* The loader's name for a module may be empty, or relative to a folder that the rank has left. */
static void list_loaded_module(const struct module_record *model, uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    const char *path = NULL;
    for (size_t room = 0; maps && !path && getline(&line, &room, maps) > 0;)
        path = path_if_at(line, address);
    list_module(model, path ? path : "?");
    free(line);
    if (maps)
        fclose(maps);
}

static uint32_t identify_module(const struct dl_phdr_info *info, uintptr_t address)
{
    uint64_t fingerprint = module_fingerprint(info, false);
    const char *name = *info->dlpi_name ? info->dlpi_name : program_invocation_name;
    uint32_t id = (uint32_t)hash_add_text(fingerprint, name) | 1;
    if (!fork_depth() && !find_module(own_job, id))
        list_loaded_module(&(struct module_record){.id = id,
                                                   .pid = getpid(),
                                                   .pid_namespace = process_own_namespace(),
                                                   .fingerprint = fingerprint,
                                                   .is_program = !*info->dlpi_name},
                           address);
    return id;
}

/* From return addresses to code addresses. */

struct translation {
    void *const *returns;
    code_address *calls; /* start as 0 */
    int count, left;
};

/* Stands for the frames of this library, and is no code address. */
enum { OWN_CODE = 1 };

static int translate_in_module(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct translation *translation = argument;
    bool is_own = has_code_at(info, (uintptr_t)stack_capture);
    uint64_t id = 0;
    for (int i = 0; i < translation->count; i++) {
        uintptr_t call = (uintptr_t)translation->returns[i] - 1; /* not the next line's start */
        if (translation->calls[i] || !has_code_at(info, call))
            continue;
        if (!id && !is_own)
            id = identify_module(info, call);
        translation->calls[i] =
            is_own ? OWN_CODE : id << CODE_MODULE_SHIFT | (uint32_t)(call - info->dlpi_addr);
        translation->left--;
    }
    return translation->left == 0;
}

static void translate(void *const *returns, code_address *calls, int count)
{
    memset(calls, 0, count * sizeof *calls);
    dl_iterate_phdr(translate_in_module, &(struct translation){returns, calls, count, count});
}

code_address code_address_of_call(const void *return_address)
{
    code_address call;
    translate(&(void *){(void *)return_address}, &call, 1);
    return call == OWN_CODE ? 0 : call;
}

static bool is_among(code_address call, const code_address *calls, int count)
{
    for (int i = 0; i < count; i++)
        if (calls[i] == call)
            return true;
    return false;
}

/* Before the first of this library's frames there may be a sanitizer's wrapper of backtrace. */
static int keep_callers(code_address *calls, int count)
{
    int kept = 0, first = 0;
    while (first < count && calls[first] != OWN_CODE)
        first++;
    for (int i = first; i < count; i++)
        if (calls[i] != OWN_CODE && !is_among(calls[i], calls, kept))
            calls[kept++] = calls[i];
    return kept;
}

void stack_capture(struct stack *stack)
{
    void *returns[MOST_UNWOUND];
    code_address calls[MOST_UNWOUND];
    int count = backtrace(returns, MOST_UNWOUND);
    translate(returns, calls, count);
    count = keep_callers(calls, count);
    if (count > STACK_FRAMES) {
        code_address *outer = calls + STACK_FRAMES - OUTER_FRAMES_KEPT;
        memmove(outer, calls + count - OUTER_FRAMES_KEPT, OUTER_FRAMES_KEPT * sizeof *calls);
        outer[-1] = 0;
    }
    *stack = (struct stack){.depth = min64(count, STACK_FRAMES)};
    memcpy(stack->frames, calls, stack->depth * sizeof *calls);
}

uint64_t stack_hash(const struct stack *stack)
{
    return hash_add_bytes(0, stack->frames, stack->depth * sizeof *stack->frames);
}
