/* Reading a datatype's recipe back. */
#include "api/call.h"
#include "datatype/recipe.h"

#include <inttypes.h>

struct envelope {
    int64_t integers, addresses, large_counts, datatypes;
    int64_t first_wide; /* the addresses or large counts are neighbours among a recipe's numbers */
};

/* How many of the last numbers are addresses, in a constructor's int form. */
static int64_t count_addresses(const struct recipe *recipe)
{
    switch (recipe->combiner) {
    case MPI_COMBINER_HVECTOR:
        return 1;
    case MPI_COMBINER_RESIZED:
        return 2;
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
        return recipe->numbers[0];
    default:
        return 0;
    }
}

static struct envelope envelope_of(const struct datatype *type)
{
    const struct recipe *recipe = type->recipe;
    struct envelope envelope = {0};
    if (!recipe)
        return envelope;
    if (!recipe->large) {
        envelope.addresses = count_addresses(recipe);
        envelope.first_wide = recipe->number_count - envelope.addresses;
    } else if (recipe->combiner == MPI_COMBINER_SUBARRAY) {
        envelope = (struct envelope){.first_wide = 1, .large_counts = 3 * recipe->numbers[0]};
    } else if (recipe->combiner == MPI_COMBINER_DARRAY) {
        envelope = (struct envelope){.first_wide = 3, .large_counts = recipe->numbers[2]};
    } else {
        envelope.large_counts = recipe->number_count;
    }
    envelope.integers = recipe->number_count - envelope.addresses - envelope.large_counts;
    envelope.datatypes = type->type_class == CLASS_DERIVED ? recipe->type_count : 0;
    return envelope;
}

static int api_type_get_envelope_c(struct datatype *datatype, MPI_Count *num_integers,
                                   MPI_Count *num_addresses, MPI_Count *num_large_counts,
                                   MPI_Count *num_datatypes, int *combiner)
{
    struct envelope envelope = envelope_of(datatype);
    *num_integers = envelope.integers;
    *num_addresses = envelope.addresses;
    *num_large_counts = envelope.large_counts;
    *num_datatypes = envelope.datatypes;
    *combiner = datatype->recipe ? datatype->recipe->combiner : MPI_COMBINER_NAMED;
    return MPI_SUCCESS;
}

static int check_not_large(const struct datatype *datatype)
{
    if (datatype->recipe && datatype->recipe->large)
        return fail(MPI_ERR_TYPE, "the datatype was made by a large-count constructor; decode it "
                                  "with MPI_Type_get_envelope_c and MPI_Type_get_contents_c");
    return MPI_SUCCESS;
}

static int api_type_get_envelope(struct datatype *datatype, int *num_integers, int *num_addresses,
                                 int *num_datatypes, int *combiner)
{
    TRY(check_not_large(datatype));
    MPI_Count integers, addresses, large_counts, datatypes;
    api_type_get_envelope_c(datatype, &integers, &addresses, &large_counts, &datatypes, combiner);
    *num_integers = call_narrow(integers);
    *num_addresses = call_narrow(addresses);
    *num_datatypes = call_narrow(datatypes);
    return MPI_SUCCESS;
}

static int check_room(const char *argument, int64_t room, int64_t needed)
{
    if (room < needed)
        return fail(MPI_ERR_ARG, "%s is %" PRId64 "; pass at least the envelope's %" PRId64,
                    argument, room, needed);
    return MPI_SUCCESS;
}

/* The program has to free the handle, unless the type is predefined. */
static MPI_Datatype hand_out(struct datatype *type)
{
    if (type->type_class == CLASS_DERIVED) {
        datatype_retain(type);
        atomic_fetch_add_explicit(&type->handles, 1, memory_order_relaxed);
    }
    return handle_of(type);
}

static int api_type_get_contents_c(struct datatype *datatype, MPI_Count max_integers,
                                   MPI_Count max_addresses, MPI_Count max_large_counts,
                                   MPI_Count max_datatypes, int integers[], MPI_Aint addresses[],
                                   MPI_Count large_counts[], MPI_Datatype datatypes[])
{
    const struct recipe *recipe = datatype->recipe;
    if (!recipe)
        return fail(MPI_ERR_TYPE,
                    "%s is predefined and has no contents; look at the envelope's combiner first",
                    datatype_name(datatype));
    struct envelope envelope = envelope_of(datatype);
    TRY(check_room("max_integers", max_integers, envelope.integers));
    TRY(check_room("max_addresses", max_addresses, envelope.addresses));
    TRY(check_room("max_large_counts", max_large_counts, envelope.large_counts));
    TRY(check_room("max_datatypes", max_datatypes, envelope.datatypes));
    int64_t wide_count = envelope.addresses + envelope.large_counts;
    for (int64_t i = 0; i < envelope.integers; i++)
        integers[i] = (int)recipe->numbers[i < envelope.first_wide ? i : i + wide_count];
    for (int64_t i = 0; i < envelope.addresses; i++)
        addresses[i] = recipe->numbers[envelope.first_wide + i];
    for (int64_t i = 0; i < envelope.large_counts; i++)
        large_counts[i] = recipe->numbers[envelope.first_wide + i];
    for (int64_t i = 0; i < envelope.datatypes; i++)
        datatypes[i] = hand_out(recipe->types[i]);
    return MPI_SUCCESS;
}

static int api_type_get_contents(struct datatype *datatype, int max_integers, int max_addresses,
                                 int max_datatypes, int integers[], MPI_Aint addresses[],
                                 MPI_Datatype datatypes[])
{
    TRY(check_not_large(datatype));
    return api_type_get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes,
                                   integers, addresses, NULL, datatypes);
}

#include "entries/type_decode.inc"
