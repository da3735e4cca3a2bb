/* Shared memory behind store buffers. A model defines THREADS, up to 4, and CELLS before it includes
 * this, and numbers its cells from 1.
 *
 * A store waits in its thread's buffer, where only that thread's loads see it, until the process
 * `cores` commits it. As on ARM, it may overtake earlier stores to other cells unless it is a
 * release. Loads happen in program order, so a missing acquire does not show. */

#define BUFFERED 3 /* stores for each thread */
#define RELAXED false
#define RELEASE true

typedef Buffer {
    byte count;
    byte cell[BUFFERED];
    byte value[BUFFERED];
    bool is_release[BUFFERED]
};

Buffer buffers[THREADS];
byte memory[CELLS];
hidden byte moved;

#define ME (_pid - 1)
#define own buffers[ME]
#define is_buffered(c) (own.cell[0] == (c) || own.cell[1] == (c) || own.cell[2] == (c))
#define load(c)                               \
    (own.cell[2] == (c) -> own.value[2] :     \
     (own.cell[1] == (c) -> own.value[1] :    \
      (own.cell[0] == (c) -> own.value[0] : memory[c])))

inline store(c, v, order)
{
    d_step {
        own.count < BUFFERED;
        own.value[own.count] = v;
        own.is_release[own.count] = order;
        own.cell[own.count] = c;
        own.count++
    }
}

#define fence() (own.count == 0)

/* The guard of a read-modify-write, which then works on `memory` in the same step. */
#define may_update(c, order) (order -> own.count == 0 : !is_buffered(c))

inline exchange(c, v, old, order)
{
    d_step { may_update(c, order); old = memory[c]; memory[c] = v }
}

/* A failure orders nothing, and leaves what it found in `expected`. */
inline compare_exchange(c, expected, v, order, succeeded)
{
    if
    :: d_step { may_update(c, order) && memory[c] == expected; memory[c] = v; succeeded = true }
    :: d_step { load(c) != expected; expected = load(c); succeeded = false }
    fi
}

#define may_commit(b, i)                                            \
    (i < b.count && (i == 0 || (!b.is_release[i] && b.cell[i] != b.cell[0] && \
                                (i == 1 || b.cell[i] != b.cell[1]))))

inline commit(b, i)
{
    d_step {
        may_commit(b, i);
        memory[b.cell[i]] = b.value[i];
        b.count--;
        moved = i;
        do
        :: moved < b.count ->
            b.cell[moved] = b.cell[moved + 1];
            b.value[moved] = b.value[moved + 1];
            b.is_release[moved] = b.is_release[moved + 1];
            moved++
        :: else -> break
        od;
        b.cell[moved] = 0;
        b.value[moved] = 0;
        b.is_release[moved] = false
    }
}

#define COMMITS(t) :: commit(buffers[t], 0) :: commit(buffers[t], 1) :: commit(buffers[t], 2)

active proctype cores()
{
end:
    do
    COMMITS(0)
    COMMITS(1)
#if THREADS > 2
    COMMITS(2)
#endif
#if THREADS > 3
    COMMITS(3)
#endif
    od
}
