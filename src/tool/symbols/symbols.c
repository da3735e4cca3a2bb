#include "tool/symbols/symbols.h"

#include "base/memory.h"
#include "launch/text.h"
#include "tool/symbols/demangle.h"
#include "tool/symbols/module_file.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct module {
    char *path;
    uint64_t fingerprint; /* 0 if any build will do */
    bool is_program;
    Dwfl *session;
    Dwfl_Module *contents; /* NULL if the file cannot be read */
    void *symbols;         /* a search tree, by offset */
    Dwarf_Die function;    /* of the latest look-up, if its `addr` is set */
    struct module *next;
};

static struct module *modules;

static struct module *find_module(const char *path, uint64_t fingerprint)
{
    struct module *module = modules;
    while (module && (module->fingerprint != fingerprint || strcmp(module->path, path) != 0))
        module = module->next;
    return module;
}

/* Takes over the descriptor, which may be -1. */
static struct module *add_module(const char *path, uint64_t fingerprint, int fd)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    unsetenv("DEBUGINFOD_URLS"); /* a report must not wait for the network */
    struct module module = {memory_copy_string(path), fingerprint, .next = modules};
    if (fd >= 0 && (module.session = dwfl_begin(&callbacks))) {
        module.contents = dwfl_report_elf(module.session, path, path, fd, 0, true);
        dwfl_report_end(module.session, NULL, NULL);
    }
    return modules = memory_copy(&module, sizeof module);
}

/* Clang writes no index of addresses, and libdw does not make up for that. */
static Dwarf_Die *find_unit(Dwfl_Module *contents, uint64_t offset, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(contents, offset, bias);
    if (unit && dwarf_haspc(unit, offset - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(contents, unit, bias));)
        if (dwarf_haspc(unit, offset - *bias) > 0)
            break;
    return unit;
}

static const char *text_attribute(Dwarf_Die *entry, unsigned name)
{
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &(Dwarf_Attribute){0}));
}

static Dwarf_Word number_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &(Dwarf_Attribute){0}), &number);
    return number;
}

/* Most entries are types and variables, and their tag is much quicker to read than their ranges. */
static bool may_be_code(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static bool may_hold_code(int tag)
{
    return may_be_code(tag) || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static bool is_block(int tag)
{
    return tag == DW_TAG_lexical_block;
}

/* Finds the child whose code has the address, or else looks within the children that `enters`
 * picks: a namespace, a Fortran module or a function may hold entries whose code lies elsewhere. */
static bool find_scope(Dwarf_Die *parent, Dwarf_Addr address, bool (*enters)(int tag),
                       Dwarf_Die *found)
{
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
        if (may_be_code(dwarf_tag(&child)) && dwarf_haspc(&child, address) > 0) {
            *found = child;
            return true;
        }
    /* Only now, since C++'s namespaces and classes are most of a unit, and seldom hold code. */
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
        if (enters(dwarf_tag(&child)) && find_scope(&child, address, enters, found))
            return true;
    return false;
}

/* Makes `symbol` that of the inlined function, and moves what it was to `inlined_into`. */
static void enter_inlined(struct symbol *symbol, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    struct symbol *caller = memory_copy(symbol, sizeof *symbol);
    Dwarf_Files *files;
    caller->source = dwarf_getsrcfiles(unit, &files, NULL) == 0
                         ? dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), 0, 0)
                         : NULL;
    caller->line = (int)number_attribute(inlined, DW_AT_call_line);
    const char *name = text_attribute(inlined, DW_AT_linkage_name);
    name = name ? name : text_attribute(inlined, DW_AT_name);
    char *function = demangle(name ? name : "?");
    demangle_drop_types(function); /* a plain name has its template's arguments */
    symbol->function = function;
    symbol->inlined_into = caller;
}

static void read_debug_information(struct symbol *symbol, struct module *module)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = find_unit(module->contents, symbol->offset, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, symbol->offset - bias) : NULL;
    if (!line)
        return;
    /* A search walks the whole unit, and a profile asks for many calls of one function in a row. */
    Dwarf_Die *function = &module->function;
    bool has_function = (function->addr && dwarf_haspc(function, symbol->offset - bias) > 0) ||
                        find_scope(unit, symbol->offset - bias, may_hold_code, function);
    for (Dwarf_Die scope = *function;
         has_function && find_scope(&scope, symbol->offset - bias, is_block, &scope);)
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            enter_inlined(symbol, unit, &scope);
    symbol->source = dwarf_linesrc(line, NULL, NULL);
    dwarf_lineno(line, &symbol->line);
}

static void read_symbol(struct symbol *symbol, struct module *module)
{
    GElf_Sym entry;
    const char *name = dwfl_module_addrinfo(module->contents, symbol->offset,
                                            &symbol->offset_in_function, &entry, NULL, NULL, NULL);
    /* For a function that has been stripped, libdw may offer the nearest label before it. */
    if (name && symbol->offset_in_function < entry.st_size)
        symbol->function = demangle(name);
    read_debug_information(symbol, module);
}

static int by_offset(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static const struct symbol *look_up(struct module *module, uint64_t offset)
{
    struct symbol symbol = {module->path, offset, .is_in_program = module->is_program,
                            .is_stale = module->fingerprint && !module->contents};
    struct symbol **known = tfind(&symbol, &module->symbols, by_offset);
    if (known)
        return *known;
    if (module->contents)
        read_symbol(&symbol, module);
    struct symbol *kept = memory_copy(&symbol, sizeof symbol);
    tsearch(kept, &module->symbols, by_offset);
    return kept;
}

const struct symbol *symbol_in_file(const char *path, uint64_t offset)
{
    struct module *module = find_module(path, 0);
    return look_up(module ? module : add_module(path, 0, open(path, O_RDONLY | O_CLOEXEC)), offset);
}

const struct symbol *symbol_in_job(struct job *job, code_address address)
{
    static const struct symbol unknown = {.module = "?"};
    const struct module_record *record = module_of_address(job, address);
    if (!record)
        return &unknown;
    struct module *module = find_module(record->path, record->fingerprint);
    if (!module)
        module = add_module(record->path, record->fingerprint, module_file_open(record));
    module->is_program = record->is_program;
    return look_up(module, (uint32_t)address);
}

bool symbol_is_hearths(const struct symbol *symbol)
{
    static const char *const names[] = {"libmpi_abi.so", "libmpi.so", "libmpifort.so",
                                        "libmpi_mpifh.so", "libhearth_fortran.so"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (strncmp(basename(symbol->module), names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

char *symbol_describe(const struct symbol *symbol)
{
    const char *module = basename(symbol->module), *function = symbol->function;
    char *text;
    if (symbol->source && symbol->line)
        text = text_format("%s:%d (%s)", basename(symbol->source), symbol->line,
                           function ? function : "?");
    else if (function)
        text = text_format("%s+%#" PRIx64 " in %s", function, symbol->offset_in_function, module);
    else
        text = text_format("offset %#" PRIx64 " in %s%s", symbol->offset, module,
                           symbol->is_stale ? ", whose file has changed or gone" : "");
    text_make_printable(text);
    return text;
}
