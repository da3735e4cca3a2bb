/* Comes before every source of the product in a fuzzer, so that a path or an address in the input
 * reaches nothing real. */
#ifndef HEARTH_TESTS_FUZZ_MOCKS_H
#define HEARTH_TESTS_FUZZ_MOCKS_H

#include <ifaddrs.h>
#include <regex.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every file holds the input. */
FILE *mock_fopen(const char *path, const char *mode);
/* Only the working folder exists. */
int mock_access(const char *path);

#define fopen(path, mode) mock_fopen(path, mode)
#define access(path, mode) mock_access(path)
#define stat(path, found) (*(found) = (struct stat){.st_mode = S_IFDIR}, mock_access(path))
/* The C library's own limits on expressions are not under test. */
#define regcomp(compiled, pattern, flags) regcomp(compiled, "x", flags)
#define getifaddrs(list) (*(list) = NULL, 0)
#define gethostname(name, room) snprintf(name, room, "node.example")

#endif
