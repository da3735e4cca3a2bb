/* Handing a window lock over: four ranks each take one shared or exclusive lock on one target. There
 * are only two turns, so waiters share them.
 *
 * Mirrors await_turn, await_grant, lock_hand_over and wake_successors in rma/lock.c, and
 * ticket_writers_ahead, ticket_queue_is_long and ticket_is_awaited in base/ticket_lock.h. Every
 * write is a read-modify-write, so there are no store buffers.
 *
 * Holds: at most one writer is ahead of whoever polls the lock; nobody waits for ever, though a
 * waiter may fall asleep at any time and is woken only if its key is chosen. Exclusion is
 * window_lock.pml's subject. */

#define RANKS 4
#define TURNS 2
#define NO_KEY 255

byte writers_asked, readers_asked, writers_left, readers_left, turn[TURNS];
byte key[RANKS] = NO_KEY;
bool is_asleep[RANKS];

#define wait_until(condition)                                                  \
    do                                                                         \
    :: condition -> break                                                      \
    :: d_step { !(condition); is_asleep[_pid] = true }; !is_asleep[_pid]       \
    od

#ifdef FAULT_NEXT_IS_NOT_WOKEN
#define is_successor(rank) (key[rank] == left)
#else
#define is_successor(rank) (key[rank] == left || key[rank] == left + 1)
#endif
#define wake(rank) is_asleep[rank] = is_asleep[rank] && !is_successor(rank)

#ifdef FAULT_QUEUE_OF_WRITERS_ONLY
#define queue_is_long (writers_asked - left > 1)
#else
#define queue_is_long (writers_asked > left && writers_asked - left + readers_asked - readers > 1)
#endif

inline await_turn()
{
    do
#ifdef FAULT_TURN_READ_LATE
    :: writers - writers_left <= 1 -> break
    :: else -> seen = turn[writers % TURNS]; wait_until(turn[writers % TURNS] != seen)
#else
    :: seen = turn[writers % TURNS];
        if
        :: writers - writers_left <= 1 -> break
        :: else -> wait_until(turn[writers % TURNS] != seen)
        fi
#endif
    od;
    atomic { seen = 0; assert(writers - writers_left <= 1) }
}

active [RANKS] proctype rank()
{
    byte writers, readers, seen, left;
    bool exclusive;
    atomic {
        if
        :: exclusive = true
        :: skip
        fi;
        writers = writers_asked;
        readers = (exclusive -> readers_asked : 0);
        writers_asked = writers_asked + exclusive;
        readers_asked = readers_asked + !exclusive
    }
    key[_pid] = writers;
    await_turn();
    wait_until(writers_left == writers && (!exclusive || readers_left == readers));
    atomic {
        key[_pid] = NO_KEY;
        writers_left = writers_left + exclusive;
        readers_left = readers_left + !exclusive;
        left = writers_left;
        writers = 0;
        readers = (exclusive -> readers_left : 0)
    }
    if
    :: atomic { writers_asked != left || (exclusive && readers_asked != readers) -> exclusive = exclusive && queue_is_long }
        turn[(left + 1) % TURNS] = turn[(left + 1) % TURNS] + exclusive;
        d_step { wake(0); wake(1); wake(2); wake(3) }
    :: else
    fi;
    atomic { left = 0; readers = 0; exclusive = false }
}
