/* Everything that a datatype does, against the flat type map of model.h. */
#include "datatype/external.h"
#include "datatype/op.h"

#include "model.h"

enum { TYPES = 2500 };

/* Some elements of a type in memory of just their size, and where each byte of their stream is. */
struct sample {
    struct model one, all;
    int64_t *places;
    unsigned char *memory;
    size_t span;
};

static unsigned char *random_bytes(size_t bytes)
{
    unsigned char *memory = memory_new(bytes + !bytes);
    for (size_t i = 0; i < bytes; i++)
        memory[i] = (unsigned char)unit_random(&seed, 256);
    return memory;
}

static struct sample sample_of(struct model one, int64_t count)
{
    struct sample sample = {.one = one};
    add_copies(&sample.all, &sample.one, 0, count);
    find_bounds(&sample.all);
    sample.places = memory_zeroed(sample.all.size + 1, sizeof *sample.places);
    for (int64_t i = 0, at = 0; i < sample.all.length; i++)
        for (int64_t byte = 0; byte < sample.all.entries[i].size; byte++)
            sample.places[at++] = sample.all.entries[i].displacement + byte;
    sample.span = sample.all.true_ub - sample.all.true_lb;
    sample.memory = random_bytes(sample.span);
    return sample;
}

/* Neighbouring columns of a matrix. */
static struct sample random_columns(void)
{
    struct model element = random_predefined();
    int64_t extent = extent_of(&element), width = between(1, 70);
    struct model column = hvector_of(element, between(1, 40), 1, width * extent);
    return sample_of(resized(column, extent), between(1, width));
}

static struct sample random_sample(void)
{
    if (between(0, 19) == 0)
        return random_columns();
    struct model one = random_model((int)between(0, 4));
    if (!one.marked && between(0, 9) == 0)
        one = grow_in_a_loop(one, between(1, 100));
    bool small = one.size < 100 && llabs(extent_of(&one)) < 200;
    return sample_of(one, small && between(0, 3) == 0 ? between(4, 150) : between(1, 3));
}

static void sample_free(struct sample *sample)
{
    model_free(&sample->one);
    free(sample->all.entries);
    free(sample->places);
    free(sample->memory);
}

static void *base_of(const struct sample *sample)
{
    return address_plus(sample->memory, -sample->all.true_lb);
}

static size_t index_of(const struct sample *sample, int64_t stream_byte)
{
    return sample->places[stream_byte] - sample->all.true_lb;
}

static bool has_overlap(const struct sample *sample)
{
    bool *seen = memory_zeroed(sample->span + 1, 1), overlap = false;
    for (int64_t i = 0; i < sample->all.size; i++) {
        overlap |= seen[index_of(sample, i)];
        seen[index_of(sample, i)] = true;
    }
    free(seen);
    return overlap;
}

static void for_each_sample(void (*check)(struct sample *))
{
    seed = 1;
    for (int i = 0; i < TYPES; i++) {
        struct sample sample = random_sample();
        check(&sample);
        sample_free(&sample);
    }
}

/* The longest part when a stream is cut up: single bytes, within elements, across them, whole. */
static const int64_t cuts[] = {1, 7, 100, 3000, INT32_MAX};

static void check_bounds(struct sample *sample)
{
    const struct model *model = &sample->one;
    assert_int_equal(model->type->size, model->size);
    assert_int_equal(model->type->lb, model->lb);
    assert_int_equal(model->type->extent, extent_of(model));
    assert_int_equal(model->type->true_lb, model->true_lb);
    assert_int_equal(model->type->true_extent, model->true_ub - model->true_lb);
    bool ascending = true, disjoint = true;
    for (int i = 1; i < model->length; i++) {
        const struct map_entry *entry = &model->entries[i];
        ascending &= entry->displacement >= entry[-1].displacement;
        disjoint &= entry->displacement >= entry[-1].displacement + entry[-1].size;
    }
    assert_int_equal(datatype_is_monotonic(model->type), ascending && model->true_lb >= 0);
    assert_int_equal(datatype_overlaps_itself(model->type), !disjoint);
    bool is_contiguous =
        model->size == 0 || (disjoint && model->true_ub - model->true_lb == model->size &&
                             extent_of(model) == model->size);
    assert_int_equal(model->type->is_contiguous, is_contiguous);
}

static void check_pack(struct sample *sample)
{
    for (size_t cut = 0; cut < LENGTH_OF(cuts); cut++)
        for (int64_t at = 0, part; at < sample->all.size; at += part) {
            part = min64(between(1, cuts[cut]), sample->all.size - at);
            unsigned char *packed = memory_zeroed(part + 1, 1);
            datatype_pack(sample->one.type, base_of(sample), at, packed, part);
            int wrong = packed[part];
            for (int64_t i = 0; i < part; i++)
                wrong |= packed[i] != sample->memory[index_of(sample, at + i)];
            assert_false(wrong);
            free(packed);
        }
}

static void check_unpack(struct sample *sample)
{
    if (has_overlap(sample))
        return;
    unsigned char *expected = memory_copy(sample->memory, sample->span);
    for (size_t cut = 0; cut < LENGTH_OF(cuts); cut++) {
        unsigned char *packed = random_bytes(sample->all.size);
        /* Leaves some parts out, so that a write beyond a part shows. */
        for (int64_t at = 0, part; at < sample->all.size; at += part + between(0, 1)) {
            part = min64(between(1, cuts[cut]), sample->all.size - at);
            datatype_unpack(sample->one.type, base_of(sample), at, packed + at, part);
            for (int64_t i = at; i < at + part; i++)
                expected[index_of(sample, i)] = packed[i];
        }
        assert_int_equal(memcmp(sample->memory, expected, sample->span), 0);
        free(packed);
    }
    free(expected);
}

static void check_copy_between(const struct sample *to, const struct sample *from)
{
    if (has_overlap(to))
        return;
    int64_t bytes = min64(from->all.size, to->all.size);
    bytes -= between(0, 1) * between(0, bytes);
    unsigned char *expected = memory_copy(to->memory, to->span);
    for (int64_t i = 0; i < bytes; i++)
        expected[index_of(to, i)] = from->memory[index_of(from, i)];
    datatype_copy(base_of(to), to->one.type, base_of(from), from->one.type, bytes);
    assert_int_equal(memcmp(to->memory, expected, to->span), 0);
    free(expected);
}

static void check_copy(struct sample *from)
{
    struct sample other = random_sample(), same = *from;
    check_copy_between(&other, from);
    sample_free(&other);
    same.memory = random_bytes(same.span);
    check_copy_between(&same, from);
    free(same.memory);
}

/* Not commutative, and blind to the type: each byte becomes left + 3 * right. */
static int64_t kernel_element_bytes;
static void mixing_kernel(void *out, const void *left, const void *right, int64_t count)
{
    for (int64_t i = 0; i < count * kernel_element_bytes; i++)
        ((uint8_t *)out)[i] = ((const uint8_t *)left)[i] + 3 * ((const uint8_t *)right)[i];
}

static void check_apply(struct sample *sample)
{
    const struct datatype *type = sample->one.type;
    if (!type->uniform || type->size == 0 || has_overlap(sample))
        return;
    kernel_element_bytes = type->uniform->extent;
    int64_t each = type->uniform->size, elements = sample->all.size / each;
    int64_t first = between(0, 1) * between(0, elements - 1) * each;
    int64_t end = sample->all.size - between(0, 1) * between(0, elements - 1 - first / each) * each;
    unsigned char *packed = random_bytes(end),
                  *expected = memory_copy(sample->memory, sample->span);
    for (int64_t i = first; i < end; i++)
        expected[index_of(sample, i)] = packed[i] + 3 * expected[index_of(sample, i)];
    op_apply_packed(mixing_kernel, type, base_of(sample), first, packed + first, end - first);
    assert_int_equal(memcmp(sample->memory, expected, sample->span), 0);
    free(packed);
    free(expected);
}

/* Collective I/O divides a file into grains by these bits. */
static void check_edges(struct sample *sample)
{
    uint64_t bits = strip_edge_bits(&sample->one.type->shape.strip), finer = (bits & -bits) - 1;
    for (int64_t i = 0, size = sample->one.size; i < size; i++) {
        if (i == 0 || sample->places[i] != sample->places[i - 1] + 1)
            assert_int_equal(sample->places[i] & finer, 0);
        if (i == size - 1 || sample->places[i + 1] != sample->places[i] + 1)
            assert_int_equal((sample->places[i] + 1) & finer, 0);
    }
}

static void check_fragments(struct sample *sample)
{
    struct datatype_fragment fragments[20];
    for (int64_t at = 0, covered; at < sample->all.size; at += covered) {
        int64_t asked = min64(between(1, 400), sample->all.size - at), next = at;
        int room = (int)between(1, LENGTH_OF(fragments));
        int length = datatype_fragments(sample->one.type, at, asked, fragments, room, &covered);
        assert_in_range(length, 1, room);
        assert_true(covered == asked || (covered < asked && length == room));
        for (int i = 0; i < length; i++) {
            for (int64_t byte = 0; byte < fragments[i].bytes; byte++)
                assert_int_equal(fragments[i].displacement + byte, sample->places[next++]);
            assert_true(next == at + asked || sample->places[next] != sample->places[next - 1] + 1);
        }
        assert_int_equal(next, at + covered);
    }
}

static int compare_entries(void *context, struct datatype *basic, int64_t count)
{
    for (const struct map_entry **entry = context; count > 0; count--)
        assert_ptr_equal(basic, datatype_predefined((*entry)++->type));
    return MPI_SUCCESS;
}

static int64_t bytes_before(const struct model *model, int64_t entry)
{
    int64_t bytes = 0;
    while (entry > 0)
        bytes += model->entries[--entry].size;
    return bytes;
}

static void check_elements(struct sample *sample)
{
    const struct datatype *type = sample->one.type;
    for (int64_t i = 0, at = 0; i < sample->all.length; at += sample->all.entries[i++].size) {
        assert_int_equal(signature_count_elements(type, at), i);
        assert_int_equal(signature_count_elements(type, at + 1),
                         sample->all.entries[i].size > 1 ? -1 : i + 1);
        assert_int_equal(signature_locate(type, IN_ELEMENTS, i).in[IN_BYTES], at);
    }
    int64_t first = between(0, sample->all.length), last = between(first, sample->all.length);
    int64_t offset = bytes_before(&sample->all, first);
    const struct map_entry *entry = sample->all.entries + first;
    signature_walk(type, offset, bytes_before(&sample->all, last) - offset, compare_entries,
                   &entry);
    assert_ptr_equal(entry, sample->all.entries + last);
}

/* None of the model's types changes its size in external32. */
static void check_external32(struct sample *sample)
{
    int64_t size = sample->all.size, middle = bytes_before(&sample->all, sample->all.length / 2);
    const struct datatype *type = sample->one.type;
    assert_int_equal(signature_locate(type, IN_BYTES, size).in[IN_EXTERNAL_BYTES], size);
    unsigned char *external = random_bytes(size);
    assert_int_equal(external32_pack(type, base_of(sample), 0, external, middle), MPI_SUCCESS);
    assert_int_equal(
        external32_pack(type, base_of(sample), middle, external + middle, size - middle),
        MPI_SUCCESS);
    for (int64_t i = 0, at = 0; i < sample->all.length; i++)
        for (int64_t end = at + sample->all.entries[i].size, start = at; at < end; at++) {
            int64_t reversed = (at - start) ^ (sample->all.entries[i].alignment - 1);
            assert_int_equal(external[at], sample->memory[index_of(sample, start + reversed)]);
        }
    unsigned char *expected = memory_copy(sample->memory, sample->span);
    for (int64_t i = 0; i < size; i++)
        sample->memory[index_of(sample, i)] = 0;
    external32_unpack(type, base_of(sample), 0, external, size);
    assert_int_equal(memcmp(sample->memory, expected, sample->span), 0);
    free(expected);
    free(external);
}

UNIT_TEST(bounds_are_the_standards)
{
    for_each_sample(check_bounds);
}

UNIT_TEST(packing_resumes_at_any_byte)
{
    for_each_sample(check_pack);
}

UNIT_TEST(unpacking_writes_its_range_and_nothing_else)
{
    for_each_sample(check_unpack);
}

UNIT_TEST(copying_follows_both_types)
{
    for_each_sample(check_copy);
}

/* Of one or two dimensions, with sizes that often agree or divide each other. */
static struct sample random_array(void)
{
    int64_t length = INT64_C(1) << between(0, 7), rows = between(0, 1) ? 70 : 5,
            stride = 16 * length + 16 * between(0, 1);
    struct model element = basic_model((struct map_entry)ENTRY(0, int, MPI_INT));
    struct model plane = hvector_of(element, rows, length, stride);
    return sample_of(hvector_of(plane, between(1, 3), 1, (rows + between(0, 1)) * stride),
                     between(1, 2));
}

UNIT_TEST(copying_between_arrays_follows_both)
{
    seed = 1;
    for (int i = 0; i < 400; i++) {
        struct sample to = random_array(), from = random_array();
        check_copy_between(&to, &from);
        sample_free(&to);
        sample_free(&from);
    }
}

UNIT_TEST(every_size_of_run_is_copied)
{
    seed = 1;
    for (int64_t bytes = 1; bytes < 2100; bytes += bytes < 200 ? 1 : 61) {
        struct model byte = basic_model((struct map_entry)ENTRY(0, char, MPI_CHAR));
        struct sample sample =
            sample_of(hvector_of(byte, bytes < 70 ? 39 : 5, bytes, bytes + 67), 1);
        check_pack(&sample);
        check_unpack(&sample);
        sample_free(&sample);
    }
}

UNIT_TEST(an_operation_changes_its_range_and_nothing_else)
{
    for_each_sample(check_apply);
}

UNIT_TEST(no_run_has_an_edge_finer_than_the_layout_says)
{
    for_each_sample(check_edges);
}

/* Of 100 blocks of doubles: block i has 1 + i % `lengths` elements, and `gap` gives what follows.
 */
static struct datatype *indexed(int64_t lengths, int64_t (*gap)(int64_t))
{
    enum { COUNT = 100 };
    struct recipe *recipe = new_recipe(MPI_COMBINER_INDEXED, 1 + 2 * COUNT, 1);
    recipe->numbers[0] = COUNT;
    recipe->types[0] = datatype_predefined(MPI_DOUBLE);
    for (int64_t i = 0, at = 0; i < COUNT; i++) {
        recipe->numbers[1 + COUNT + i] = at;
        at += (recipe->numbers[1 + i] = 1 + i % lengths) + gap(i);
    }
    struct datatype *type;
    assert_int_equal(datatype_create(recipe, &type), MPI_SUCCESS);
    return type;
}

static int64_t even_gap(int64_t i)
{
    (void)i;
    return 2;
}

static int64_t uneven_gap(int64_t i)
{
    return 1 + i % 3;
}

static int64_t rare_gap(int64_t i)
{
    return i == 10 || i == 70;
}

UNIT_TEST(a_list_gets_the_simplest_layout)
{
    struct datatype *regular = indexed(1, even_gap), *cells = indexed(1, uneven_gap),
                    *short_blocks = indexed(3, even_gap), *long_blocks = indexed(40, even_gap),
                    *neighbours = indexed(1, rare_gap);
    assert_null(regular->shape.strip.inner);
    assert_ptr_equal(cells->shape.strip.inner->places, cells->recipe->numbers + 101);
    assert_int_equal(short_blocks->shape.strip.inner->run_count, short_blocks->basic_count);
    assert_int_equal(long_blocks->shape.strip.inner->length, 100);
    assert_int_equal(neighbours->shape.strip.inner->length, 3);
    datatype_release(regular);
    datatype_release(cells);
    datatype_release(short_blocks);
    datatype_release(long_blocks);
    datatype_release(neighbours);
}

UNIT_TEST(fragments_cover_the_range_and_are_merged)
{
    for_each_sample(check_fragments);
}

UNIT_TEST(elements_are_counted_and_walked)
{
    for_each_sample(check_elements);
}

UNIT_TEST(external32_is_big_endian)
{
    for_each_sample(check_external32);
}

static int twice_the_size(void *context, struct datatype *basic, int64_t *extent)
{
    (void)context;
    *extent = 2 * basic->size;
    return MPI_SUCCESS;
}

UNIT_TEST(a_representation_scales_strides_that_count_elements)
{
    for (int in_bytes = 0; in_bytes < 2; in_bytes++) {
        struct recipe *recipe =
            new_recipe(in_bytes ? MPI_COMBINER_HVECTOR : MPI_COMBINER_VECTOR, 3, 1);
        memcpy(recipe->numbers, (int64_t[]){3, 1, 101}, 3 * sizeof(int64_t));
        recipe->types[0] = datatype_predefined(MPI_LONG_INT);
        struct datatype *type, *external, *doubled;
        assert_int_equal(datatype_create(recipe, &type), MPI_SUCCESS);
        assert_int_equal(datatype_in_representation(type, external32_extent, NULL, &external), 0);
        assert_int_equal(datatype_in_representation(type, twice_the_size, NULL, &doubled), 0);
        assert_int_equal(external->size, 3 * 8);
        assert_int_equal(external->extent, in_bytes ? 202 + 8 : 203 * 8);
        assert_int_equal(doubled->extent, in_bytes ? 202 + 24 : 203 * 24);
        datatype_release(type);
        datatype_release(external);
        datatype_release(doubled);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_are_the_standards),
        cmocka_unit_test(packing_resumes_at_any_byte),
        cmocka_unit_test(unpacking_writes_its_range_and_nothing_else),
        cmocka_unit_test(copying_follows_both_types),
        cmocka_unit_test(copying_between_arrays_follows_both),
        cmocka_unit_test(every_size_of_run_is_copied),
        cmocka_unit_test(an_operation_changes_its_range_and_nothing_else),
        cmocka_unit_test(no_run_has_an_edge_finer_than_the_layout_says),
        cmocka_unit_test(a_list_gets_the_simplest_layout),
        cmocka_unit_test(fragments_cover_the_range_and_are_merged),
        cmocka_unit_test(elements_are_counted_and_walked),
        cmocka_unit_test(external32_is_big_endian),
        cmocka_unit_test(a_representation_scales_strides_that_count_elements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
