/* mallinfo2, which glibc has from 2.33. The older call counts up to 2 GiB, enough for the tests. */
#ifndef TESTS_HEAP_INFO_H
#define TESTS_HEAP_INFO_H

#include <malloc.h>

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

#endif
