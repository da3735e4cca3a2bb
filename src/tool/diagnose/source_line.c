#include "tool/diagnose/source_line.h"

#include "base/memory.h"
#include "launch/text.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Reading debug information is slow, and a job's ranks mostly wait in a few places. */
struct known_place {
    char *module;
    uint64_t offset;
    char *text;
    struct known_place *next;
};

static struct known_place *known_places;

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The library under any of its names, the Fortran layers, and a sanitizer's wrapper of backtrace.
 */
static bool is_ours(const char *module)
{
    static const char *const prefixes[] = {"libmpi", "libhearth", "libasan", "libtsan"};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (strncmp(file_name(module), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static char *describe_address(Dwfl_Module *module, const char *path, uint64_t start,
                              uint64_t address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    int line_number = 0;
    const char *function =
        dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    Dwfl_Line *line = dwfl_module_getsrc(module, address);
    const char *source = line ? dwfl_lineinfo(line, NULL, &line_number, NULL, NULL, NULL) : NULL;
    if (source)
        return text_format("%s:%d (%s)", file_name(source), line_number, function ? function : "?");
    if (function)
        return text_format("%s+%#" PRIx64 " in %s", function, offset, file_name(path));
    return text_format("offset %#" PRIx64 " in %s", address - start, file_name(path));
}

static const char *look_up(Dwfl_Module *module, const char *path, uint64_t start, uint64_t address)
{
    for (const struct known_place *place = known_places; place; place = place->next)
        if (place->offset == address - start && strcmp(place->module, path) == 0)
            return place->text;
    struct known_place place = {memory_copy_string(path), address - start,
                                describe_address(module, path, start, address), known_places};
    known_places = memory_copy(&place, sizeof place);
    return place.text;
}

static const char *first_place_in_program(Dwfl *process, const uint64_t *frames, int frame_count)
{
    for (int i = 0; i < frame_count; i++) {
        uint64_t call = frames[i] - 1; /* the return address may be on the next line */
        Dwarf_Addr start;
        Dwfl_Module *module = dwfl_addrmodule(process, call);
        const char *path =
            module ? dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL) : NULL;
        if (path && !is_ours(path))
            return look_up(module, path, start, call);
    }
    return "";
}

char *source_line_of_call(int pid, const uint64_t *frames, int frame_count)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    unsetenv("DEBUGINFOD_URLS"); /* a report must not wait for the network */
    Dwfl *process = dwfl_begin(&callbacks);
    bool is_mapped = process && dwfl_linux_proc_report(process, pid) == 0 &&
                     dwfl_report_end(process, NULL, NULL) == 0;
    char *text =
        memory_copy_string(is_mapped ? first_place_in_program(process, frames, frame_count) : "");
    dwfl_end(process);
    return text;
}
