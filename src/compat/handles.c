/* The tables of predefined handles, and handles as Fortran integers. */
#include "compat/handles.h"

enum { FORTRAN_VALUE_END = 80 };

struct handle_slot handle_slots[1 << HANDLE_SLOT_BITS];
const struct predefined *predefined_by_index[NATIVE_INDEX_END];
static uint16_t native_by_fortran_value[OBJECT_WIN + 1][FORTRAN_VALUE_END];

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
}

/* Where handles are pointers, Fortran has the ABI's number for a predefined one, else the index. */
static inline int to_integer(uintptr_t foreign, enum object_kind kind)
{
    if (FOREIGN_HANDLES_ARE_INTEGERS)
        return (int)foreign;
    uintptr_t index = (uintptr_t)handle_to_native(foreign, kind);
    const struct predefined *row = index < NATIVE_INDEX_END ? predefined_by_index[index] : NULL;
    if (row && row->fortran >= 0)
        return row->fortran;
    return index && index < OBJECT_INDEX_LIMIT ? (int)index : -1;
}

static inline uintptr_t from_integer(uint32_t value, enum object_kind kind)
{
    if (FOREIGN_HANDLES_ARE_INTEGERS)
        return value;
    uintptr_t index = value < FORTRAN_VALUE_END ? native_by_fortran_value[kind][value] : value;
    return index && index < OBJECT_INDEX_LIMIT ? handle_to_foreign((void *)index, kind) : 0;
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
