/* The tables of predefined handles, and handles as Fortran integers. */
#include "compat/handles.h"

#include "runtime/abi_mix.h"

enum { FORTRAN_VALUE_END = 80 };

struct handle_slot handle_slots[1 << HANDLE_SLOT_BITS];
const struct predefined *predefined_by_index[NATIVE_INDEX_END];
static uint16_t native_by_fortran_value[OBJECT_WIN + 1][FORTRAN_VALUE_END];

/* Another ABI's constant names nothing, but the core gets to see it and so can name the mix. */
static void add_stranger(uint32_t handle)
{
    struct handle_slot *slot = handle_slot_for(handle);
    if (!slot->key)
        *slot = (struct handle_slot){handle, (void *)((uintptr_t)1 << 32 | handle)};
}

__attribute__((constructor)) static void fill_tables(void)
{
    for (const struct predefined *row = predefined_handles; row->kind != OBJECT_NONE; row++) {
        uintptr_t key = handle_key(row->foreign, row->kind);
        *handle_slot_for(key) = (struct handle_slot){key, (void *)(uintptr_t)row->native};
        if (!predefined_by_index[row->native])
            predefined_by_index[row->native] = row;
        if (row->fortran >= 0)
            native_by_fortran_value[row->kind][row->fortran] = row->native;
    }
    for (const struct predefined *row = predefined_handles; row->kind != OBJECT_NONE; row++)
        if (row->kind == OBJECT_COMM || row->kind == OBJECT_DATATYPE || row->kind == OBJECT_OP)
            add_stranger(row->native);
    add_stranger(COMM_WORLD_OF_MPICH);
}

static inline bool has_fortran_value(uintptr_t index)
{
    return predefined_by_index[index] && predefined_by_index[index]->fortran >= 0;
}

/* Where handles are pointers, Fortran has the ABI's number for a predefined one, else the index. */
static inline int to_integer(uintptr_t foreign, enum object_kind kind)
{
    if (FOREIGN_HANDLES_ARE_INTEGERS)
        return (int)foreign;
    uintptr_t index = (uintptr_t)handle_to_native(foreign, kind);
    if (index < NATIVE_INDEX_END && has_fortran_value(index))
        return predefined_by_index[index]->fortran;
    return index && index < OBJECT_INDEX_LIMIT ? (int)index : -1;
}

static inline uintptr_t from_integer(uint32_t value, enum object_kind kind)
{
    if (FOREIGN_HANDLES_ARE_INTEGERS)
        return value;
    uintptr_t index = value;
    if (value < FORTRAN_VALUE_END)
        index = native_by_fortran_value[kind][value];
    else if (unlikely(value < NATIVE_INDEX_END) && has_fortran_value(value))
        index = 0; /* the standard ABI's number for it, from code whose other constants differ */
    if (likely(index && index < OBJECT_INDEX_LIMIT))
        return handle_to_foreign((void *)index, kind);
    return handle_slot_for(value)->key ? value : 0; /* a stranger stays one */
}

#define INTEGER_CONVERSIONS(Type, Name, name, kind)                                                \
    int FOREIGN_##Name##_c2f(FOREIGN_##Type handle)                                                \
    {                                                                                              \
        return to_integer(HANDLE_BITS(handle), kind);                                              \
    }                                                                                              \
    FOREIGN_##Type FOREIGN_##Name##_f2c(int value)                                                 \
    {                                                                                              \
        return (FOREIGN_##Type)from_integer(value, kind);                                          \
    }                                                                                              \
    FOREIGN_EXPORT(Name##_c2f)                                                                     \
    FOREIGN_EXPORT(Name##_f2c)                                                                     \
    FOREIGN_ALIAS(MPI_##Name##_toint, FOREIGN_##Name##_c2f)                                        \
    FOREIGN_ALIAS(PMPI_##Name##_toint, FOREIGN_##Name##_c2f)                                       \
    FOREIGN_ALIAS(MPI_##Name##_fromint, FOREIGN_##Name##_f2c)                                      \
    FOREIGN_ALIAS(PMPI_##Name##_fromint, FOREIGN_##Name##_f2c)
FOR_EACH_HANDLE_KIND(INTEGER_CONVERSIONS)
