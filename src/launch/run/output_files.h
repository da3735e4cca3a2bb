/* --output-filename and its relatives. Ranks append to these files themselves. */
#ifndef HEARTH_LAUNCH_RUN_OUTPUT_FILES_H
#define HEARTH_LAUNCH_RUN_OUTPUT_FILES_H

#include "launch/options/options.h"

/* Makes every file, empty, and the folders that lead to it. Returns an error class. */
int output_files_create(const struct options *options, int size);

/* Returns a descriptor, or -1 with errno set. */
int output_file_open(const char *pattern, int rank);

#endif
