/* external32 is big-endian, with IEEE reals, and a fixed size for every type. */
#include "base/error.h"
#include "datatype/external.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "conversion reverses the bytes");

enum { EXTERNAL32_BATCH_BYTES = 4 * KIB };

ALWAYS_INLINE void reverse_each(char *to, const char *from, int64_t count, int width)
{
    for (int64_t i = 0; i < count; i++, to += width, from += width) {
        uint64_t word = 0;
        memcpy(&word, from, width);
        word = __builtin_bswap64(word) >> (64 - 8 * width);
        memcpy(to, &word, width);
    }
}

static void reverse_numbers(char *to, const char *from, int64_t count, int width)
{
    if (width == 1)
        memcpy(to, from, count);
    else if (width == 2)
        reverse_each(to, from, count, 2);
    else if (width == 4)
        reverse_each(to, from, count, 4);
    else if (width == 8)
        reverse_each(to, from, count, 8);
    else
        for (int64_t i = 0; i < 2 * count; i++)
            reverse_each(to + 8 * i, from + 8 * (i ^ 1), 1, 8);
}

/* x86's long double has 80 bits, where external32's is a quadruple-precision number. */
#if LDBL_MANT_DIG == 64
static void encode_long_doubles(char *to, const char *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        long double value;
        memcpy(&value, from + i * sizeof value, sizeof value);
        __float128 quadruple = value;
        reverse_numbers(to + i * sizeof value, (char *)&quadruple, 1, sizeof quadruple);
    }
}

static void decode_long_doubles(char *to, const char *from, int64_t count)
{
    enum { SIGNIFICANT_BYTES = 10 };
    memset(to, 0, count * sizeof(long double));
    for (int64_t i = 0; i < count; i++) {
        __float128 quadruple;
        reverse_numbers((char *)&quadruple, from + i * sizeof quadruple, 1, sizeof quadruple);
        long double value = (long double)quadruple;
        memcpy(to + i * sizeof value, &value, SIGNIFICANT_BYTES);
    }
}
#else
static void encode_long_doubles(char *to, const char *from, int64_t count)
{
    reverse_numbers(to, from, count, sizeof(long double));
}

static void decode_long_doubles(char *to, const char *from, int64_t count)
{
    reverse_numbers(to, from, count, sizeof(long double));
}
#endif

/* What the bytes of a narrowed integer, in their low places, stand for. */
static uint64_t widen(const struct datatype *basic, uint64_t word)
{
    int spare_bits = 64 - 8 * (int)basic->external_size;
    word <<= spare_bits;
    return basic->operand == OPERAND_INT64 ? (uint64_t)((int64_t)word >> spare_bits)
                                           : word >> spare_bits;
}

static int encode_narrowed(const struct datatype *basic, char *to, const char *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = 0;
        memcpy(&word, from + i * basic->size, basic->size);
        if (widen(basic, word) != word)
            return fail(MPI_ERR_CONVERSION,
                        "the %s value %#" PRIx64 " does not fit in the %" PRId64
                        " bytes that external32 gives it; use a type such as MPI_INT64_T",
                        datatype_name(basic), word, basic->external_size);
        reverse_numbers(to + i * basic->external_size, (char *)&word, 1, (int)basic->external_size);
    }
    return MPI_SUCCESS;
}

static void decode_narrowed(const struct datatype *basic, char *to, const char *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = 0;
        reverse_numbers((char *)&word, from + i * basic->external_size, 1,
                        (int)basic->external_size);
        word = widen(basic, word);
        memcpy(to + i * basic->size, &word, basic->size);
    }
}

static int parts_of(const struct datatype *basic)
{
    return basic->type_class == CLASS_COMPLEX ? 2 : 1;
}

static bool has_long_doubles(const struct datatype *basic)
{
    return basic->operand == OPERAND_LONG_DOUBLE || basic->operand == OPERAND_LONG_DOUBLE_COMPLEX;
}

struct conversion {
    char *native, *external;
};

static int encode(void *context, struct datatype *basic, int64_t count)
{
    struct conversion *at = context;
    int parts = parts_of(basic);
    if (basic->external_size < basic->size)
        TRY(encode_narrowed(basic, at->external, at->native, count));
    else if (has_long_doubles(basic))
        encode_long_doubles(at->external, at->native, count * parts);
    else
        reverse_numbers(at->external, at->native, count * parts, (int)basic->size / parts);
    at->native += count * basic->size;
    at->external += count * basic->external_size;
    return MPI_SUCCESS;
}

static int decode(void *context, struct datatype *basic, int64_t count)
{
    struct conversion *at = context;
    int parts = parts_of(basic);
    if (basic->external_size < basic->size)
        decode_narrowed(basic, at->native, at->external, count);
    else if (has_long_doubles(basic))
        decode_long_doubles(at->native, at->external, count * parts);
    else
        reverse_numbers(at->native, at->external, count * parts, (int)basic->size / parts);
    at->native += count * basic->size;
    at->external += count * basic->external_size;
    return MPI_SUCCESS;
}

static int64_t batch_at(const struct datatype *type, int64_t offset, int64_t end)
{
    if (end - offset <= EXTERNAL32_BATCH_BYTES)
        return end - offset;
    return signature_locate(type, IN_BYTES, offset + EXTERNAL32_BATCH_BYTES).in[IN_BYTES] - offset;
}

int external32_pack(const struct datatype *type, const void *base, int64_t offset, void *external,
                    int64_t bytes)
{
    char native[EXTERNAL32_BATCH_BYTES];
    struct conversion at = {.external = external};
    for (int64_t end = offset + bytes, batch; offset < end; offset += batch) {
        batch = batch_at(type, offset, end);
        at.native = native;
        datatype_pack(type, base, offset, native, batch);
        TRY(signature_walk(type, offset, batch, encode, &at));
    }
    return MPI_SUCCESS;
}

void external32_unpack(const struct datatype *type, void *base, int64_t offset,
                       const void *external, int64_t bytes)
{
    char native[EXTERNAL32_BATCH_BYTES];
    struct conversion at = {.external = (char *)external};
    for (int64_t end = offset + bytes, batch; offset < end; offset += batch) {
        batch = batch_at(type, offset, end);
        at.native = native;
        signature_walk(type, offset, batch, decode, &at);
        datatype_unpack(type, base, offset, native, batch);
    }
}

int external32_extent(void *context, struct datatype *basic, int64_t *extent)
{
    (void)context;
    *extent = basic->external_size;
    return MPI_SUCCESS;
}
