/* Handles between the ABIs. A *made* handle holds its object's index; a predefined one is looked
 * up. Nothing follows a foreign pointer, so a bad handle stays an error and never a crash. */
#ifndef HEARTH_COMPAT_HANDLES_H
#define HEARTH_COMPAT_HANDLES_H

#include "layout.h"

/* The standard ABI's predefined handles lie between these. */
enum { FIRST_NATIVE_INDEX = 0x20, NATIVE_INDEX_END = 0x300, HANDLE_SLOT_BITS = 9 };

struct predefined {
    uintptr_t foreign;
    uint16_t kind, native;
    int fortran; /* unless FOREIGN_HANDLES_ARE_INTEGERS; -1 if it has no such value */
};

/* Generated, and ended by a row of kind OBJECT_NONE. */
extern const struct predefined predefined_handles[] HIDDEN;

struct handle_slot {
    uintptr_t key; /* 0 if the slot is empty */
    void *native;
};

/* The rows again, in a hash table by foreign handle and by native index. Filled at load time, as
 * only then are the addresses of Open MPI's objects known. */
extern struct handle_slot handle_slots[1 << HANDLE_SLOT_BITS] HIDDEN;
extern const struct predefined *predefined_by_index[NATIVE_INDEX_END] HIDDEN;

/* In MPICH the null file is 0, and the null message has the value of the null request. */
static inline uintptr_t handle_key(uintptr_t foreign, enum object_kind kind)
{
    return kind == OBJECT_FILE || kind == OBJECT_MESSAGE ? ~foreign : foreign;
}

/* The slot with this key, or else the empty one that it would take. The multiplier gives each of
 * MPICH's handles a slot of its own, and spreads evenly spaced addresses. */
static inline struct handle_slot *handle_slot_for(uintptr_t key)
{
    uint32_t position = (uint32_t)key * 0x05c13889U >> (32 - HANDLE_SLOT_BITS);
    while (unlikely(handle_slots[position].key != key) && handle_slots[position].key)
        position = (position + 1) % LENGTH_OF(handle_slots);
    return &handle_slots[position];
}

/* Gives the native handle, or else one that names nothing. It calls no function, so that the
 * glue's other arguments can stay in their registers. */
static inline void *handle_to_native(uintptr_t foreign, enum object_kind kind)
{
    if (kind == OBJECT_COMM && likely(foreign == HANDLE_BITS(FOREIGN_COMM_WORLD)))
        return MPI_COMM_WORLD;
    uintptr_t index = made_index(foreign, kind);
    if (index - FIRST_NATIVE_INDEX < OBJECT_INDEX_LIMIT - FIRST_NATIVE_INDEX)
        return (void *)index;
    return handle_slot_for(handle_key(foreign, kind))->native;
}

static inline uintptr_t handle_to_foreign(const void *native, enum object_kind kind)
{
    uintptr_t index = (uintptr_t)native;
    if (index < NATIVE_INDEX_END && predefined_by_index[index])
        return predefined_by_index[index]->foreign;
    return made_handle(index, kind);
}

/* For each kind: its type's name, its name in functions, its name here, and its object_kind. */
#define FOR_EACH_HANDLE_KIND(DO)                                                                   \
    DO(Comm, Comm, comm, OBJECT_COMM)                                                              \
    DO(Datatype, Type, datatype, OBJECT_DATATYPE)                                                  \
    DO(Errhandler, Errhandler, errhandler, OBJECT_ERRHANDLER)                                      \
    DO(File, File, file, OBJECT_FILE)                                                              \
    DO(Group, Group, group, OBJECT_GROUP)                                                          \
    DO(Info, Info, info, OBJECT_INFO)                                                              \
    DO(Message, Message, message, OBJECT_MESSAGE)                                                  \
    DO(Op, Op, op, OBJECT_OP)                                                                      \
    DO(Request, Request, request, OBJECT_REQUEST)                                                  \
    DO(Session, Session, session, OBJECT_SESSION)                                                  \
    DO(Win, Win, win, OBJECT_WIN)

#define TYPED_TRANSLATIONS(Type, Name, name, kind)                                                 \
    static inline MPI_##Type name##_to_native(FOREIGN_##Type handle)                               \
    {                                                                                              \
        return handle_to_native(HANDLE_BITS(handle), kind);                                        \
    }                                                                                              \
    static inline FOREIGN_##Type name##_to_foreign(MPI_##Type handle)                              \
    {                                                                                              \
        return (FOREIGN_##Type)handle_to_foreign(handle, kind);                                    \
    }
FOR_EACH_HANDLE_KIND(TYPED_TRANSLATIONS)

#endif
