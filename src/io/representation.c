#include "io/representation.h"

#include "base/cleanup.h"
#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "datatype/external.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct representation external32 = {.name = "external32"};
static struct representation internal = {.name = "internal", .next = &external32};
struct representation representation_native = {.name = "native", .next = &internal};

FORK_SAFE_MUTEX(lock);
static struct representation *known = &representation_native; /* the latest first */

static struct representation *look_up(const char *name)
{
    struct representation *representation = known;
    while (representation && strcmp(representation->name, name) != 0)
        representation = representation->next;
    return representation;
}

static void forget_registered(void)
{
    while (known != &representation_native) {
        struct representation *forgotten = known;
        known = known->next;
        free(forgotten);
    }
}

int representation_register(const char *name, const struct representation *representation)
{
    size_t length = strlen(name);
    if (length == 0 || length >= sizeof representation->name)
        return fail(MPI_ERR_ARG, "datarep has %zu characters; give it 1 to %d", length,
                    MPI_MAX_DATAREP_STRING - 1);
    cleanup_add(forget_registered);
    pthread_mutex_lock(&lock);
    bool is_taken = look_up(name) != NULL;
    if (!is_taken) {
        struct representation *copy = memory_copy(representation, sizeof *copy);
        memcpy(copy->name, name, length + 1);
        copy->next = known;
        known = copy;
    }
    pthread_mutex_unlock(&lock);
    return is_taken ? fail(MPI_ERR_DUP_DATAREP, "datarep '%s' exists; choose another name", name)
                    : MPI_SUCCESS;
}

int representation_find(const char *name, struct representation **found)
{
    pthread_mutex_lock(&lock);
    *found = look_up(name);
    /* Older programs spell the standard's names in capitals. */
    for (struct representation *standard = &representation_native; standard && !*found;
         standard = standard->next)
        if (!strcasecmp(standard->name, name))
            *found = standard;
    pthread_mutex_unlock(&lock);
    if (!*found)
        return fail(MPI_ERR_UNSUPPORTED_DATAREP,
                    "datarep is '%.130s'; pass native, internal, external32 or a registered name",
                    name);
    return MPI_SUCCESS;
}

static int registered_extent(void *context, struct datatype *basic, int64_t *extent)
{
    const struct representation *representation = context;
    *extent = 0;
    if (representation->invoker->extent(representation, basic, extent) || *extent < 1)
        return fail(MPI_ERR_CONVERSION,
                    "the extent function of '%s' gave no size for %s; use types that it knows",
                    representation->name, datatype_name(basic));
    return MPI_SUCCESS;
}

int representation_layout(const struct representation *representation, struct datatype *type,
                          struct datatype **layout)
{
    if (representation == &external32)
        return datatype_in_representation(type, external32_extent, NULL, layout);
    if (representation->invoker)
        return datatype_in_representation(type, registered_extent, (void *)representation, layout);
    datatype_retain(type);
    *layout = type;
    return MPI_SUCCESS;
}

int representation_size(const struct representation *representation, struct datatype *type,
                        int64_t *size)
{
    *size = representation == &external32 ? type->external_size : type->size;
    if (representation->invoker) {
        struct datatype *layout;
        TRY(representation_layout(representation, type, &layout));
        *size = layout->size;
        datatype_release(layout);
    }
    return MPI_SUCCESS;
}

bool representation_converts(const struct representation *representation, bool is_write)
{
    return representation == &external32 ||
           (is_write ? representation->write : representation->read) != NULL;
}

/* Calls the program's function for the first `count` basic elements. A count too large for it is
 * cut between elements of `type`, which each have `size` stored bytes. */
static int convert(const struct representation *representation, void (*function)(void),
                   void *memory, struct datatype *type, int64_t count, char *stored, int64_t size)
{
    int64_t most = representation->takes_large_counts ? INT64_MAX : INT_MAX;
    int64_t elements_at_once = most / type->basic_count;
    if (!elements_at_once)
        return fail(MPI_ERR_CONVERSION,
                    "the datatype has over 2^31 values; register '%s' with MPI_Register_datarep_c",
                    representation->name);
    for (int64_t done = 0, step; done < count; done += step) {
        step = min64(count - done, elements_at_once * type->basic_count);
        int code = representation->invoker->convert(representation, function, memory, type, step,
                                                    stored + done / type->basic_count * size, done);
        if (code)
            return fail(MPI_ERR_CONVERSION,
                        "the conversion function of '%s' returned %d; check it and the data",
                        representation->name, code);
    }
    return MPI_SUCCESS;
}

int representation_encode(const struct representation *representation, void *memory, int64_t count,
                          struct datatype *type, char *stored)
{
    if (!count || !type->size)
        return MPI_SUCCESS;
    if (representation == &external32)
        return external32_pack(type, memory, 0, stored, count * type->size);
    int64_t size;
    TRY(representation_size(representation, type, &size));
    return convert(representation, representation->write, memory, type, count * type->basic_count,
                   stored, size);
}

/* Counts the basic elements that fit into the stored bytes of a partly read element. */
struct remainder {
    const struct representation *representation;
    int64_t stored_bytes, count;
};

static int count_what_fits(void *context, struct datatype *basic, int64_t count)
{
    struct remainder *remainder = context;
    int64_t extent;
    TRY(registered_extent((void *)remainder->representation, basic, &extent));
    int64_t fitting = min64(count, remainder->stored_bytes / extent);
    remainder->count += fitting;
    remainder->stored_bytes = fitting < count ? 0 : remainder->stored_bytes - count * extent;
    return MPI_SUCCESS;
}

int representation_decode(const struct representation *representation, char *stored,
                          int64_t stored_bytes, void *memory, struct datatype *type,
                          int64_t *memory_bytes)
{
    *memory_bytes = 0;
    if (!stored_bytes)
        return MPI_SUCCESS;
    if (representation == &external32) {
        *memory_bytes = signature_locate(type, IN_EXTERNAL_BYTES, stored_bytes).in[IN_BYTES];
        external32_unpack(type, memory, 0, stored, *memory_bytes);
        return MPI_SUCCESS;
    }
    int64_t size;
    TRY(representation_size(representation, type, &size));
    struct remainder remainder = {representation, stored_bytes % size, 0};
    if (remainder.stored_bytes)
        TRY(signature_walk(type, 0, type->size, count_what_fits, &remainder));
    int64_t count = stored_bytes / size * type->basic_count + remainder.count;
    *memory_bytes = signature_locate(type, IN_ELEMENTS, count).in[IN_BYTES];
    return convert(representation, representation->read, memory, type, count, stored, size);
}
