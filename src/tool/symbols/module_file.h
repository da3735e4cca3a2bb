#ifndef HEARTH_TOOL_SYMBOLS_MODULE_FILE_H
#define HEARTH_TOOL_SYMBOLS_MODULE_FILE_H

#include "observe/stack.h"

/* A descriptor of the very build that a rank loaded, or -1. While the rank runs, that may be in its
 * container, or a program that has since been replaced. */
int module_file_open(const struct module_record *module);

#endif
