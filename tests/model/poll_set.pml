/* The poll set and its doorbell: two senders, and a set with one place. A ring is its count of
 * messages. When a review comes, and whether it finds the ring idle, is left to chance. So is which
 * ring a sweep looks at, which covers both the full sweep and that of one ring.
 *
 * Mirrors outbox_is_polled, outbox_ring_doorbell, ring_if_quiet, ring_if_left, make_quiet,
 * review_ring, start_polling, oldest_first, poll_set_poll, poll_set_answer_doorbell and
 * poll_set_sweep in shm/poll_set.[ch], and link_send in p2p/link.h.
 *
 * Holds: every message is drained; a channel is never on the doorbell twice; polling alone finds
 * every message, except one whose sender saw POLLED, did not fence, and still had the store in its
 * buffer a whole review later. A sweep finds that one: the full one before the next nap or, if the
 * store is buffered even then, that of a later nap, since those take the rings in turn. */

#define SENDERS 2 /* their channels are numbered from 1 */
#define MESSAGES 2

#define QUIET 0
#define RUNG 1
#define POLLED 2

#define FIRST 1
#define STATE(c) (1 + (c))
#define NEXT_RUNG(c) (1 + SENDERS + (c))
#define PUBLISHED(c) (1 + 2 * SENDERS + (c))
#define CELLS (2 + 3 * SENDERS)
#define THREADS (SENDERS + 1)
#include "memory.inc"

#ifdef FAULT_RELAXED_PUSH
#define PUSH_ORDER RELAXED
#else
#define PUSH_ORDER RELEASE
#endif

/* The set's own. */
byte consumed[SENDERS + 1], polled;
bool is_adopted[SENDERS + 1];

/* Only for the assertions. */
bool is_on_doorbell[SENDERS + 1], last_was_unfenced[SENDERS + 1], was_overdue[SENDERS + 1];

#define ring_peek(c) (load(PUBLISHED(c)) > consumed[c])
#define has_news ((polled && ring_peek(polled)) || load(FIRST))
#define sweep_finds(c) (is_adopted[c] && ring_peek(c))

inline ring_if_quiet(c)
{
    if
    :: load(STATE(c)) != QUIET
    :: d_step {
            may_update(STATE(c), RELAXED) && memory[STATE(c)] == QUIET;
            memory[STATE(c)] = RUNG;
            assert(!is_on_doorbell[c]);
            is_on_doorbell[c] = true
        }
        first = load(FIRST);
        do
        :: store(NEXT_RUNG(c), first, RELAXED);
            compare_exchange(FIRST, first, c, PUSH_ORDER, pushed);
            if
            :: d_step { pushed; pushed = false; first = 0 } break
            :: else
            fi
        od
    fi
}

active [SENDERS] proctype sender()
{
    byte sent, first;
    bool pushed;
    do
    :: sent == MESSAGES -> break
    :: atomic { sent < MESSAGES; sent++; store(PUBLISHED(_pid), sent, RELEASE) }
        if
        :: d_step { load(STATE(_pid)) == POLLED; last_was_unfenced[_pid] = true }
        :: d_step { load(STATE(_pid)) != POLLED; last_was_unfenced[_pid] = false }
#ifndef FAULT_SENDER_DOES_NOT_FENCE
            fence();
#endif
            ring_if_quiet(_pid)
        fi
    od
}

/* A drain may stop early, and leave messages behind. */
inline drain(c)
{
    if
    :: d_step { ring_peek(c); consumed[c]++ }
    :: consumed[c] = load(PUBLISHED(c))
    fi
}

inline ring_if_left(c)
{
    if
    :: ring_peek(c) -> ring_if_quiet(c)
    :: else
    fi
}

inline make_quiet(c)
{
    store(STATE(c), QUIET, RELEASE);
#ifndef FAULT_RECEIVER_DOES_NOT_FENCE
    fence();
#endif
    ring_if_left(c)
}

/* The second of a ring's two steps out of the set. */
inline evict()
{
    d_step { fence(); channel = polled; polled = 0; was_overdue[channel] = buffers[channel - 1].count }
#ifndef FAULT_NO_SECOND_LOOK
    ring_if_left(channel);
#endif
    channel = 0
}

inline start_polling_or_make_quiet(c)
{
    if
    :: polled && polled != c -> make_quiet(c)
    :: else -> atomic { store(STATE(c), POLLED, RELAXED); polled = c; was_overdue[c] = false }
    fi
}

inline answer_doorbell()
{
    exchange(FIRST, 0, channel, RELAXED);
    do /* oldest_first */
    :: d_step { channel; assert(is_on_doorbell[channel]); older = load(NEXT_RUNG(channel)) }
        atomic { store(NEXT_RUNG(channel), rest, RELAXED); rest = channel; channel = older; older = 0 }
    :: else -> break
    od;
    do
    :: d_step {
            rest;
            channel = rest;
            assert(is_on_doorbell[channel]);
            is_on_doorbell[channel] = false;
            is_adopted[channel] = true;
            rest = load(NEXT_RUNG(channel))
        }
        drain(channel);
        start_polling_or_make_quiet(channel)
    :: d_step { !rest; channel = 0 } break
    od
}

inline poll()
{
    if
    :: polled && ring_peek(polled) -> drain(polled)
    :: else
    fi;
    if
    :: load(FIRST) -> answer_doorbell()
    :: else
    fi
}

inline sweep(c)
{
    atomic { channel = c; drain(channel) }
    if
    :: channel != polled -> fence(); ring_if_left(channel)
    :: else
    fi;
    channel = 0
}

active proctype receiver()
{
    byte channel, older, rest, first;
    bool pushed;
    do
    :: consumed[1] + consumed[2] == SENDERS * MESSAGES -> break
    :: sweep_finds(1) -> sweep(1)
    :: sweep_finds(2) -> sweep(2)
    :: consumed[1] + consumed[2] < SENDERS * MESSAGES ->
        if
        :: has_news -> poll()
        :: polled && load(STATE(polled)) == POLLED -> store(STATE(polled), QUIET, RELEASE)
        :: polled && load(STATE(polled)) != POLLED -> evict()
#ifndef FAULT_NO_SWEEP_BEFORE_NAP
        /* Nothing more will happen unless the receiver sweeps. It naps until the ring's turn. */
        :: timeout && sweep_finds(1) -> assert(last_was_unfenced[1] && was_overdue[1]); sweep(1)
        :: timeout && sweep_finds(2) -> assert(last_was_unfenced[2] && was_overdue[2]); sweep(2)
#endif
        fi
    od
}
