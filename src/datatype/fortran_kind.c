/* The types for Fortran's SELECTED_REAL_KIND and SELECTED_INT_KIND. */
#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "datatype/recipe.h"

#include <float.h>
#include <pthread.h>

static const struct kind {
    int combiner, precision, range;
    MPI_Datatype type;
} kinds[] = {
    {MPI_COMBINER_F90_INTEGER, 0, 2, MPI_INTEGER1},
    {MPI_COMBINER_F90_INTEGER, 0, 4, MPI_INTEGER2},
    {MPI_COMBINER_F90_INTEGER, 0, 9, MPI_INTEGER4},
    {MPI_COMBINER_F90_INTEGER, 0, 18, MPI_INTEGER8},
    {MPI_COMBINER_F90_INTEGER, 0, 38, MPI_INTEGER16},
    {MPI_COMBINER_F90_REAL, 6, 37, MPI_REAL4},
    {MPI_COMBINER_F90_REAL, 15, 307, MPI_REAL8},
    {MPI_COMBINER_F90_REAL, LDBL_DIG, 4931, MPI_LONG_DOUBLE},
    {MPI_COMBINER_F90_REAL, 33, 4931, MPI_REAL16},
    {MPI_COMBINER_F90_COMPLEX, 6, 37, MPI_COMPLEX8},
    {MPI_COMBINER_F90_COMPLEX, 15, 307, MPI_COMPLEX16},
    {MPI_COMBINER_F90_COMPLEX, LDBL_DIG, 4931, MPI_C_LONG_DOUBLE_COMPLEX},
    {MPI_COMBINER_F90_COMPLEX, 33, 4931, MPI_COMPLEX32},
};

/* Programs may ask again and again, and cannot free the answer, so each is made once. */
static struct kind_answer {
    int combiner, precision, range;
    struct datatype *type;
    struct kind_answer *next;
} * answers;
FORK_SAFE_MUTEX(lock);

static struct datatype *smallest_kind(int combiner, int precision, int range)
{
    for (const struct kind *kind = kinds; kind < kinds + LENGTH_OF(kinds); kind++)
        if (kind->combiner == combiner && kind->precision >= precision && kind->range >= range)
            return datatype_predefined(kind->type);
    return NULL;
}

static int make_type(struct kind_answer *answer)
{
    if (answer->precision == MPI_UNDEFINED && answer->range == MPI_UNDEFINED)
        return fail(MPI_ERR_ARG, "neither a precision nor a range is given; pass at least one");
    struct datatype *kind = smallest_kind(answer->combiner, answer->precision, answer->range);
    if (!kind)
        return fail(MPI_ERR_ARG, "no Fortran kind is that large; reals go up to precision 33 and "
                                 "range 4931, and integers up to range 38");
    int number_count = answer->combiner == MPI_COMBINER_F90_INTEGER ? 1 : 2;
    struct recipe *recipe;
    TRY(recipe_new(answer->combiner, number_count, 1, &recipe));
    recipe->numbers[0] = answer->precision;
    recipe->numbers[number_count - 1] = answer->range;
    recipe->types[0] = kind;
    TRY(datatype_create(recipe, &answer->type));
    answer->type->type_class = kind->type_class;
    answer->type->operand = kind->operand;
    datatype_commit(answer->type);
    return MPI_SUCCESS;
}

static int find_or_make(struct kind_answer wanted, struct datatype **type)
{
    struct kind_answer *answer = answers;
    while (answer && (answer->combiner != wanted.combiner ||
                      answer->precision != wanted.precision || answer->range != wanted.range))
        answer = answer->next;
    if (!answer) {
        TRY(make_type(&wanted));
        wanted.next = answers;
        answer = answers = memory_copy(&wanted, sizeof wanted);
    }
    *type = answer->type;
    return MPI_SUCCESS;
}

int datatype_of_fortran_kind(int combiner, int precision, int range, struct datatype **type)
{
    pthread_mutex_lock(&lock);
    int error = find_or_make((struct kind_answer){combiner, precision, range, NULL, NULL}, type);
    pthread_mutex_unlock(&lock);
    return error;
}
