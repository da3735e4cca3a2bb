/* Data representations: how values are stored in a file. "internal" is the same as "native".
 * Functions that return an int return an error class. */
#ifndef HEARTH_IO_REPRESENTATION_H
#define HEARTH_IO_REPRESENTATION_H

#include "datatype/datatype.h"

#include <mpi.h>

struct representation;

/* Calls the program's functions with handles, and returns what they return. */
struct representation_invoker {
    int (*extent)(const struct representation *representation, struct datatype *basic,
                  int64_t *extent);
    /* `count` and `position` are in basic elements. */
    int (*convert)(const struct representation *representation, void (*function)(void),
                   void *memory, struct datatype *type, int64_t count, void *stored,
                   int64_t position);
};

struct representation {
    char name[MPI_MAX_DATAREP_STRING];
    /* The rest is only for those that the program registers. */
    const struct representation_invoker *invoker;
    void (*read)(void), (*write)(void); /* NULL where data is not converted */
    void (*extent)(void);
    void *state;
    bool takes_large_counts;
    struct representation *next;
};

extern struct representation representation_native HIDDEN;

/* Keeps a copy, under `name`, until the library is closed. */
int representation_register(const char *name, const struct representation *representation);
int representation_find(const char *name, struct representation **found);

/* The type as it lies in a file. The caller releases it. */
int representation_layout(const struct representation *representation, struct datatype *type,
                          struct datatype **layout);
/* The stored bytes of one element, without gaps. */
int representation_size(const struct representation *representation, struct datatype *type,
                        int64_t *size);

/* If not, the stored bytes are those of memory, and the next two are not called. */
bool representation_converts(const struct representation *representation, bool is_write);

int representation_encode(const struct representation *representation, void *memory, int64_t count,
                          struct datatype *type, char *stored);
/* Converts the whole basic elements among `stored_bytes`, and tells how much memory they take. */
int representation_decode(const struct representation *representation, char *stored,
                          int64_t stored_bytes, void *memory, struct datatype *type,
                          int64_t *memory_bytes);

#endif
