/* `hearth probe --machine-file`: this machine's figures, for the simulator of docs/simulator.md. */
#ifndef HEARTH_TOOL_COMMANDS_MACHINE_FILE_H
#define HEARTH_TOOL_COMMANDS_MACHINE_FILE_H

#include "topo/machine.h"

/* Measures the usable CPUs, and prints the file. Returns an error class. */
int machine_file_print(const struct machine *machine);

#endif
