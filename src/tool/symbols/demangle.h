#ifndef HEARTH_TOOL_SYMBOLS_DEMANGLE_H
#define HEARTH_TOOL_SYMBOLS_DEMANGLE_H

/* A function's name as its author would say it, from the linker's: "mesh::Grid<>::exchange" for
 * C++, with no types, and "mesh::exchange" for a procedure of a Fortran module. The parts and
 * copies that a compiler makes of a function have its name. The caller frees it. */
char *demangle(const char *name);

/* Cuts "void a::B<int>::f[abi:cxx11](int) const" down to "a::B<>::f", in place. */
void demangle_drop_types(char *name);

#endif
