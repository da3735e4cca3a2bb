/* Parking: three threads of one rank each wait for a message, which any of them may deliver.
 *
 * Mirrors parking_begin and parking_leave in p2p/parking.c, as request_wait in p2p/request.c and
 * progress_wait in p2p/progress.c use them, and request_complete in p2p/request.h. Waking is
 * sleep.pml's subject, and is exact here; every other step is ordered by a lock or a fence.
 *
 * Holds: every wait ends. It needs a nap's timeout only if its request was being completed at the
 * very moment of parking, so there is always a listener, or a thread on its way to become one. */

#define THREADS 3 /* numbered from 1, like their words */
#define RANK_WORD (THREADS + 1)

bool is_in_ring[THREADS + 1], is_complete[THREADS + 1], has_sleeper[THREADS + 1];
bool has_left[THREADS + 1];
byte word_of[THREADS + 1]; /* that the thread has armed, until somebody disarms it */
byte listener, parked[THREADS], parked_count;
bool completer_raced[THREADS + 1]; /* only for the assertion */
hidden byte i, kept;

#define has_news (is_in_ring[1] || is_in_ring[2] || is_in_ring[3])

inline wake(word)
{
    for (i : 1 .. THREADS) { word_of[i] = (word_of[i] == word -> 0 : word_of[i]) }
}

inline arm(word) { word_of[_pid] = word }

inline unpark()
{
    kept = 0;
    for (i : 0 .. THREADS - 1) {
        if
        :: parked[i] && parked[i] != _pid -> parked[kept] = parked[i]; kept++
        :: else
        fi
    }
    parked_count = kept;
    for (i : kept .. THREADS - 1) { parked[i] = 0 }
}

inline parking_begin()
{
    d_step {
        unpark();
        has_slept = true;
        if
        :: !listener || listener == _pid -> listener = _pid
        :: else ->
            parked[parked_count] = _pid;
            parked_count++;
#ifndef FAULT_ARMED_AFTER_UNLOCKING
            arm(_pid)
#endif
        fi;
        is_parked = listener != _pid
    }
#ifdef FAULT_ARMED_AFTER_UNLOCKING
    d_step { if :: is_parked -> arm(_pid) :: else fi }
#endif
#ifndef FAULT_REQUEST_NOT_WATCHED
    has_sleeper[_pid] = is_parked
#endif
}

inline parking_leave()
{
    d_step {
        has_sleeper[_pid] = false;
        unpark();
#ifdef FAULT_ONLY_THE_LISTENER_HANDS_OVER
        is_parked = listener != _pid;
#else
        is_parked = false;
#endif
        listener = (listener == _pid -> 0 : listener);
#ifndef FAULT_NO_HAND_OVER
        if
        :: !listener && parked_count && !is_parked -> wake(parked[parked_count - 1])
        :: else
        fi
#endif
    }
}

#define take(t) :: d_step { is_in_ring[t]; is_in_ring[t] = false; owner = t; wakes = has_sleeper[t] }

inline deliver()
{
    d_step {
        is_complete[owner] = true;
        completer_raced[owner] = !wakes && has_sleeper[owner];
        if
        :: wakes -> wake(owner)
        :: else
        fi;
        owner = 0;
        wakes = false
    }
    d_step {
#ifndef FAULT_LISTENER_NOT_TOLD
        wake(RANK_WORD);
#endif
        word_of[_pid] = 0;
        may_nap = false
    }
}

/* The threads are alike, so one order of messages stands for all. Each may await an answer. */
active proctype sender()
{
    byte t;
    for (t : 1 .. THREADS) {
        d_step { is_in_ring[t] = true; wake(RANK_WORD) }
        if
        :: true
        :: true -> has_left[t]
        fi
    }
}

active [THREADS] proctype waiter()
{
    byte owner;
    bool may_nap, has_slept, is_parked, wakes;
    do
    :: is_complete[_pid] -> break
    :: else ->
        if
        take(1); deliver()
        take(2); deliver()
        take(3); deliver()
        :: !has_news && !may_nap -> d_step { arm(RANK_WORD); may_nap = true } parking_begin()
        :: !has_news && may_nap ->
            if
            :: d_step { !word_of[_pid]; may_nap = false }
            :: timeout && completer_raced[_pid]
            fi
        fi
    od;
    if
    :: has_slept -> parking_leave()
    :: else
    fi;
    d_step { has_left[_pid] = true; word_of[_pid] = 0; may_nap = false; has_slept = false }
}
