/* Waking many ranks: two callers each publish news and wake two sleepers, which wait for the news of
 * both and help once they are woken. In the variant, one caller wakes three, from two words.
 *
 * Mirrors wake_many, mark_due, take_due and wake_those_due in wait/wake_many.c, and their use by
 * idle in wait/wait.c. Arming and disarming are sleep.pml's subject, and are one step each here.
 *
 * Holds: every wait ends, and no rank stays due. A wait needs a nap's timeout only if a caller's
 * store was still in its buffer when it found that rank not armed, just as with peer_wake. */
/* variant: TWO_WORDS */

#ifdef TWO_WORDS
#define CALLERS 1
#define SLEEPERS 3
#else
#define CALLERS 2
#define SLEEPERS 2
#endif
#define WORD_BITS 2
#define WORDS ((SLEEPERS - 1) / WORD_BITS + 1)

#define NEWS(caller) (1 + (caller))
#define CELLS (1 + CALLERS)
#define THREADS 2 /* sleepers store nothing */
#include "memory.inc"

#ifdef FAULT_RELAXED_MARKING
#define ORDER RELAXED
#else
#define ORDER RELEASE
#endif

byte due[WORDS];
bool is_armed[SLEEPERS];
byte raced[SLEEPERS]; /* only for the assertion: a bit for each caller */

#define SLEEPER (ME - CALLERS)
#define mask_of(rank) (1 << (rank) % WORD_BITS)
#define is_due(r) ((r) < SLEEPERS && due[word] & mask_of(r))
#define may_release (ME >= CALLERS || fence())

inline mark_due()
{
    d_step { !ranks || !ORDER || fence(); due[word] = due[word] | ranks }
}

/* An update in take_due that finds its bit gone is only a load, so taking one is one step. */
inline wake_if_due(r)
{
#ifdef FAULT_CLEARED_AFTER_WAKING
    d_step { is_due(r); rank = r }
    d_step { may_release; is_armed[rank] = false }
    d_step { due[word] = due[word] & ~mask_of(rank); rank = 0 }
#else
    d_step { is_due(r); rank = r; due[word] = due[word] & ~mask_of(rank) }
    d_step { may_release; is_armed[rank] = false; rank = 0 }
#endif
#ifdef FAULT_REST_LEFT_TO_HELPERS
    if
    :: ME < CALLERS -> break
    :: else
    fi
#endif
}

inline wake_those_due()
{
    do
    :: wake_if_due(word * WORD_BITS)
    :: wake_if_due(word * WORD_BITS + 1)
    :: d_step { !due[word] && word + 1 < WORDS; word++ }
    :: atomic { !due[word] && word + 1 == WORDS; word = 0; break }
    od
}

active [CALLERS] proctype caller()
{
    byte rank, word, ranks;
    store(NEWS(ME), true, RELEASE);
    do
    :: d_step {
            rank < SLEEPERS && !is_armed[rank];
            raced[rank] = raced[rank] | own.count << ME;
            rank++
        }
    :: rank < SLEEPERS && is_armed[rank] ->
        if
        :: rank / WORD_BITS != word -> mark_due(); d_step { word = rank / WORD_BITS; ranks = 0 }
        :: else
        fi;
        d_step { ranks = ranks | mask_of(rank); rank++ }
    :: rank == SLEEPERS -> break
    od;
    mark_due();
    if
    :: d_step { ranks; ranks = 0; rank = 0; word = 0 } wake_those_due()
    :: else
    fi
}

active [SLEEPERS] proctype sleeper()
{
    byte awaited, rank, word;
    do
    :: awaited == CALLERS -> break
    :: d_step { awaited < CALLERS && memory[NEWS(awaited)]; awaited++ }
    :: awaited < CALLERS && !memory[NEWS(awaited)] ->
        is_armed[SLEEPER] = true;
        if
        :: memory[NEWS(awaited)] /* it stays armed */
        :: else ->
            if
            :: !is_armed[SLEEPER] -> wake_those_due()
            /* Nothing else can happen, so no wake-up is coming. */
            :: timeout -> assert(raced[SLEEPER] & 1 << awaited)
            fi
        fi
    od
}

active proctype afterwards()
{
    timeout;
    assert(!due[0] && !due[WORDS - 1])
}
