/* The life of a derived type. */
#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "datatype/predefined.h"
#include "datatype/recipe.h"
#include "datatype/signature.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The latest types to be destroyed keep their indexes, and are the first to be used again. A stale
 * handle thus names the next new type, as under MPICH and Open MPI, which some programs rely on
 * unknowingly. Until then it is an error. */
enum { SPARE_TYPES = 64 };
static struct datatype *spares[SPARE_TYPES];
static int spare_count;
FORK_SAFE_MUTEX(spare_lock);

/* Zeroed and registered. */
static struct datatype *take_type(void)
{
    pthread_mutex_lock(&spare_lock);
    struct datatype *type = spare_count ? spares[--spare_count] : NULL;
    pthread_mutex_unlock(&spare_lock);
    if (type) {
        *type = (struct datatype){
            .object = {.index = type->object.index, .kind = OBJECT_DATATYPE, .references = 1}};
        return type;
    }
    type = memory_zeroed(1, sizeof *type);
    object_register(&type->object, OBJECT_DATATYPE);
    return type;
}

static void give_type_back(struct datatype *type)
{
    type->object.kind = OBJECT_NONE;
    pthread_mutex_lock(&spare_lock);
    bool kept = spare_count < SPARE_TYPES;
    if (kept)
        spares[spare_count++] = type;
    pthread_mutex_unlock(&spare_lock);
    if (!kept) {
        object_unregister(&type->object);
        free(type);
    }
}

void datatype_take_shape(struct datatype *type)
{
    const struct shape *shape = &type->shape;
    type->size = shape->size;
    type->lb = shape->lb;
    type->extent = shape->ub - shape->lb;
    type->true_lb = shape->true_lb;
    type->true_extent = shape->true_ub - shape->true_lb;
    type->is_contiguous =
        shape->size == 0 || (strip_is_run(&shape->strip) && type->extent == shape->size);
    type->stream = strip_share(&shape->strip);
    strip_tile(&type->stream, type->extent);
}

void datatype_sum_terms(struct datatype *type)
{
    for (int64_t i = 0; i < type->term_count; i++) {
        const struct datatype *member = type->terms[i].type;
        type->uniform = i == 0 || type->uniform == member->uniform ? member->uniform : NULL;
        type->basic = i == 0 || type->basic == member->basic ? member->basic : NULL;
        type->basic_count += type->terms[i].count * member->basic_count;
        type->external_size += type->terms[i].count * member->external_size;
    }
    if (!type->basic)
        signature_summarise(type);
}

static void add_term(struct datatype *type, int64_t count, struct datatype *member)
{
    if (count == 0 || member->size == 0)
        return;
    if (type->term_count > 0 && type->terms[type->term_count - 1].type == member)
        type->terms[type->term_count - 1].count += count;
    else
        type->terms[type->term_count++] = (struct term){count, member};
}

static void find_terms(struct datatype *type, const struct recipe *recipe)
{
    if (recipe->combiner == MPI_COMBINER_STRUCT)
        for (int64_t i = 0; i < recipe->type_count; i++)
            add_term(type, recipe->numbers[1 + i], recipe->types[i]);
    else if (type->size > 0)
        add_term(type, type->size / recipe->types[0]->size, recipe->types[0]);
    /* An empty type can be reduced if what it has none of can. */
    if (type->size == 0 && recipe->type_count > 0)
        type->uniform = recipe->types[0]->uniform;
    datatype_sum_terms(type);
}

static int create(struct recipe *recipe, struct datatype **created)
{
    struct shape shape;
    TRY(recipe_shape(recipe, &shape));
    struct datatype *type = take_type();
    type->terms = recipe_terms(recipe);
    type->recipe = recipe;
    atomic_init(&type->handles, 1);
    type->shape = shape;
    datatype_take_shape(type);
    find_terms(type, recipe);
    for (int64_t i = 0; i < recipe->type_count; i++)
        datatype_retain(recipe->types[i]);
    *created = type;
    return MPI_SUCCESS;
}

int datatype_create(struct recipe *recipe, struct datatype **type)
{
    int error = create(recipe, type);
    if (error)
        recipe_free(recipe);
    return error;
}

/* With the types that only it has kept alive, which may be a very long chain. */
static NOINLINE void destroy(struct datatype *released)
{
    for (struct datatype *type; (type = released); give_type_back(type)) {
        released = type->next_released;
        for (int64_t i = 0; i < type->recipe->type_count; i++) {
            struct datatype *part = type->recipe->types[i];
            if (object_release(&part->object)) {
                part->next_released = released;
                released = part;
            }
        }
        strip_release(&type->stream);
        strip_release(&type->shape.strip);
        recipe_free(type->recipe);
        free(type->given_name);
    }
}

void datatype_release(struct datatype *type)
{
    if (object_release(&type->object))
        destroy(type);
}

const char *datatype_name(const struct datatype *type)
{
    if (type->given_name)
        return type->given_name;
    return object_is_predefined(&type->object) ? predefined_name(type) : "";
}

void datatype_set_name(struct datatype *type, const char *name)
{
    size_t length = strnlen(name, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    if (!type->given_name)
        type->given_name = memory_zeroed(MPI_MAX_OBJECT_NAME, 1);
    memcpy(type->given_name, name, length);
    type->given_name[length] = '\0';
}
