#include "fortran/box.h"

#include "fortran/lock.h"

#include <search.h>
#include <stdlib.h>

struct fortran_box {
    MPI_Aint value; /* first: C reads it through the attribute */
    int64_t users;
};

BINDING_MUTEX(lock);
static void *by_value, *by_address;

static int compare_values(const void *one, const void *other)
{
    MPI_Aint a = ((const struct fortran_box *)one)->value,
             b = ((const struct fortran_box *)other)->value;
    return (a > b) - (a < b);
}

static int compare_addresses(const void *one, const void *other)
{
    return ((uintptr_t)one > (uintptr_t)other) - ((uintptr_t)one < (uintptr_t)other);
}

static struct fortran_box *find_box(const void *attribute)
{
    return tfind(attribute, &by_address, compare_addresses) ? (struct fortran_box *)attribute
                                                            : NULL;
}

void *box_make(MPI_Aint value)
{
    pthread_mutex_lock(&lock);
    struct fortran_box **found =
        tfind(&(struct fortran_box){.value = value}, &by_value, compare_values);
    struct fortran_box *box = found ? *found : allocate(sizeof *box);
    if (!found) {
        box->value = value;
        tsearch(box, &by_value, compare_values);
        tsearch(box, &by_address, compare_addresses);
    }
    box->users++;
    pthread_mutex_unlock(&lock);
    return box;
}

MPI_Aint box_open(const void *attribute)
{
    pthread_mutex_lock(&lock);
    const struct fortran_box *box = find_box(attribute);
    MPI_Aint value = box ? box->value : (MPI_Aint)attribute;
    pthread_mutex_unlock(&lock);
    return value;
}

void *box_share(void *attribute)
{
    pthread_mutex_lock(&lock);
    struct fortran_box *box = find_box(attribute);
    if (box)
        box->users++;
    pthread_mutex_unlock(&lock);
    return attribute;
}

void box_release(void *attribute)
{
    pthread_mutex_lock(&lock);
    struct fortran_box *box = find_box(attribute);
    if (box && --box->users == 0) {
        tdelete(box, &by_value, compare_values);
        tdelete(box, &by_address, compare_addresses);
        free(box);
    }
    pthread_mutex_unlock(&lock);
}
