/* A result's bits depend on neither the instruction set, the alignment, nor the length. */
#include "datatype/kernels/kernels.h"
#include "base/cpu.h"
#include "datatype/kernels/half.h"

#include <mpi.h>
#include <string.h>

#include "unit.h"

/* Long enough for kernels to align their output first, in about half of the rounds. */
enum { BYTES = 2048, SLACK = 64 };

static size_t size_of(enum operand operand)
{
    for (uintptr_t index = 0; index < OBJECT_FIRST_INDEX; index++) {
        const struct datatype *type = object_find(index, OBJECT_DATATYPE);
        if (type && type->operand == operand)
            return type->size;
    }
    return 0;
}

/* Many zeros, and no byte that could make a NaN, whose payload is the processor's choice. */
static void fill(unsigned char *bytes, uint64_t *seed)
{
    for (int i = 0; i < BYTES; i++)
        bytes[i] = unit_random(seed, 256) & 0xbf;
    for (int i = 0; i < BYTES; i += 8)
        if (unit_random(seed, 3) == 0)
            memset(bytes + i, 0, 8);
}

static void check_kernel(op_kernel *kernel, op_kernel *baseline, size_t size, uint64_t *seed)
{
    unsigned char left[BYTES], right[BYTES], expected[BYTES], moved[BYTES + SLACK],
        out[BYTES + SLACK];
    for (int round = 0; round < 30; round++) {
        fill(left, seed);
        fill(right, seed);
        size_t count = unit_random(seed, BYTES / size), bytes = count * size;
        for (size_t at = 0; at < bytes; at += size)
            baseline(expected + at, left + at, right + at, 1);
        unsigned char *a = memcpy(moved + unit_random(seed, SLACK), left, BYTES);
        unsigned char *b = memcpy(out + unit_random(seed, SLACK), right, BYTES);
        unsigned char *result = round % 2 ? a : b;
        kernel(result, a, b, (int64_t)count);
        assert_int_equal(memcmp(result, expected, bytes), 0);
        assert_memory_equal(result + bytes, (round % 2 ? left : right) + bytes, BYTES - bytes);
    }
}

static void check_table(kernel_table *table)
{
    uint64_t seed = 1;
    for (enum operand operand = 0; operand < OPERAND_COUNT; operand++)
        for (enum op_code code = 0; code < OP_CODE_COUNT; code++)
            if (kernels_baseline[operand][code])
                check_kernel((*table)[operand][code], kernels_baseline[operand][code],
                             size_of(operand), &seed);
}

UNIT_TEST(every_instruction_set_gives_the_bits_of_single_elements)
{
    check_table(&kernels_baseline);
#if defined(__x86_64__)
    if (cpu_has_avx2())
        check_table(&kernels_avx2);
    if (cpu_has_avx512())
        check_table(&kernels_avx512);
#endif
}

UNIT_TEST(a_complex_product_rounds_each_step)
{
    assert_int_equal(op_check(op_predefined(MPI_PROD), datatype_predefined(MPI_C_DOUBLE_COMPLEX)),
                     0);
    /* A fused multiply-add would keep the 2^-60 that rounding drops from x * x. */
    double x = 1 + 0x1p-30, a[2] = {x, x}, product[2];
    op_find_kernel(op_predefined(MPI_PROD), datatype_predefined(MPI_C_DOUBLE_COMPLEX))(product, a,
                                                                                       a, 1);
    assert_true(product[0] == 0 && product[1] == 2 + 0x1p-28);
}

UNIT_TEST(replace_and_no_op_copy_every_type_and_no_padding)
{
    for (uintptr_t index = 0; index < OBJECT_FIRST_INDEX; index++) {
        const struct datatype *type = object_find(index, OBJECT_DATATYPE);
        if (!type || type->size == 0)
            continue;
        /* As reals, bytes of 0xc1 and 0xc2 make ordinary numbers. */
        unsigned char left[128], right[128], out[128] = {0}, packed[128];
        memset(left, 0xc1, sizeof left);
        memset(right, 0xc2, sizeof right);
        for (int keep = 0; keep < 2; keep++) {
            op_find_kernel(op_predefined(keep ? MPI_NO_OP : MPI_REPLACE), type)(out, left, right,
                                                                                3);
            datatype_pack(type, out, 0, packed, 3 * type->size);
            assert_memory_equal(packed, keep ? right : left, 3 * type->size);
            assert_int_equal(out[2 * type->extent + type->true_extent], 0);
        }
    }
}

UNIT_TEST(halves_convert_exactly_and_round_to_even)
{
    assert_true(half_to_float(0x3c00) == 1 && half_to_float(0xfbff) == -65504);
    assert_true(half_to_float(1) == 0x1p-24F && isnan(half_to_float(half_from_float(NAN))));
    assert_int_equal(half_from_float(65520), HALF_INFINITY);
    for (int bits = 0; bits < HALF_INFINITY - 1; bits++) {
        assert_int_equal(half_from_float(-half_to_float(bits)), bits | HALF_SIGN);
        assert_int_equal(half_from_float((half_to_float(bits) + half_to_float(bits + 1)) / 2),
                         bits + bits % 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_gives_the_bits_of_single_elements),
        cmocka_unit_test(a_complex_product_rounds_each_step),
        cmocka_unit_test(replace_and_no_op_copy_every_type_and_no_padding),
        cmocka_unit_test(halves_convert_exactly_and_round_to_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
