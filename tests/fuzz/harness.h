/* A fuzzer is a file that defines `fuzz`, and a folder of the same name in seeds/. Its line
 * "words: FILE..." names the sources whose strings become its dictionary. Beside what the
 * sanitizers find, it asserts what the parser promises. */
#ifndef HEARTH_TESTS_FUZZ_HARNESS_H
#define HEARTH_TESTS_FUZZ_HARNESS_H

#include "launch/options/options.h"

#include <assert.h>

/* `text` is a copy of the input, which is also the contents of every file. Returns an error class,
 * which must come with a message. */
int fuzz(char *text);

/* The lines of `text`, each in an allocation of its own so that an overrun shows. NULL follows the
 * last, and they are freed when `fuzz` returns. */
char **lines_of(char *text);

/* Parses mpiexec's command line, and places its ranks on a made-up machine. */
int parse_and_place(char **words);

#endif
