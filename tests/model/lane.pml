/* A lane's lock, with its bias, its borrowing and its hand-off queue. It starts biased to thread 1.
 *
 * Mirrors lane_run, lane_run_contended, lane_try_run_contended, run_and_release and hand_off in
 * p2p/lane.[ch], all of p2p/biased_lock.[ch] but the counting of streaks, and work_queue_push and
 * work_queue_run in queues/work_queue.c. Each operation picks its thread model by chance. The lock
 * word's sleeping is left out.
 *
 * Holds: operations run one at a time, each seeing the last one's stores; each has run exactly once
 * when its call returns, with its result visible; nobody touches an element after that; no thread
 * waits for ever. */
/* variant: TWO_THREADS_RUN_TWICE */
/* variant: THIRD_THREAD_BORROWS */

#if defined(FAULT_RELAXED_GIVE_BACK) || defined(FAULT_BORROWER_DOES_NOT_WAIT)
#define THIRD_THREAD_BORROWS
#endif

#ifdef TWO_THREADS_RUN_TWICE
#define THREADS 2
#define OPERATIONS 2
#else
#define THREADS 3
#define OPERATIONS 1
#endif

/* A thread and its element go by _pid, from 1. */
#define OWNER 1
#define WORD 2
#define NEWEST 3
#define STATE 4 /* of the lane: the number of operations so far */
#define FLAG(t) (4 + (t))
#define NEXT(t) (4 + THREADS + (t))
#define DONE(t) (4 + 2 * THREADS + (t))
#define RESULT(t) (4 + 3 * THREADS + (t))
#define CELLS (5 + 4 * THREADS)
#include "memory.inc"

#ifdef FAULT_RELAXED_DONE
#define DONE_ORDER RELAXED
#else
#define DONE_ORDER RELEASE
#endif

#ifdef FAULT_RELAXED_FAST_RELEASE
#define FLAG_ORDER RELAXED
#else
#define FLAG_ORDER RELEASE
#endif

#ifdef FAULT_RELAXED_GIVE_BACK
#define GIVE_BACK_ORDER RELAXED
#else
#define GIVE_BACK_ORDER RELEASE
#endif

/* Only for the assertions. */
byte holders, total, started[THREADS + 1], runs[THREADS + 1];
bool is_queued[THREADS + 1];

inline run_operation(t)
{
    atomic {
        assert(load(STATE) == total && runs[t] + 1 == started[t]);
        total++;
        runs[t]++;
        store(STATE, total, RELAXED);
        store(RESULT(t), runs[t], RELAXED)
    }
}

inline enter() { d_step { assert(holders == 0); holders++ } }

inline drop_bias_and_fence()
{
    store(OWNER, 0, RELAXED);
    fence();
#ifndef FAULT_NO_MEMBARRIER
    buffers[other - 1].count == 0
#endif
}

inline revoke_bias()
{
    other = load(OWNER);
    if
    :: other && other != _pid -> drop_bias_and_fence(); d_step { !load(FLAG(other)); other = 0 }
    :: else -> other = 0
    fi
}

inline work_queue_run()
{
    if
    :: !load(NEWEST)
    :: else ->
        exchange(NEWEST, 0, work, RELAXED);
        do /* reversed */
        :: d_step { work; assert(is_queued[work]); other = load(NEXT(work)) }
            atomic { store(NEXT(work), rest, RELAXED); rest = work; work = other; other = 0 }
        :: else -> break
        od;
        do
        :: d_step { rest; work = rest; assert(is_queued[work]); rest = load(NEXT(work)) }
            run_operation(work);
            store(DONE(work), true, DONE_ORDER);
#ifdef FAULT_NEXT_READ_AFTER_DONE
            d_step { assert(is_queued[work]); rest = load(NEXT(work)) }
#endif
            work = 0
        :: else -> break
        od
    fi
}

#define take_word() d_step { memory[WORD] == 0; memory[WORD] = 1 }

inline run_and_release(has_own_operation)
{
    revoke_bias();
    enter();
    if
    :: has_own_operation -> run_operation(_pid)
    :: else
    fi;
    work_queue_run();
    if /* biased_lock_release_slow */
    :: atomic { holders--; store(OWNER, _pid, RELAXED) }
    :: holders--
    fi;
    d_step { may_update(WORD, RELEASE); memory[WORD] = 0 }
}

inline hand_off()
{
    atomic { is_queued[_pid] = true; store(DONE(_pid), false, RELAXED) }
    other = load(NEWEST);
    do
    :: store(NEXT(_pid), other, RELAXED);
        compare_exchange(NEWEST, other, _pid, RELEASE, pushed);
        if
        :: d_step { pushed; pushed = false; other = 0 } break
        :: else
        fi
    od;
    if
    :: load(DONE(_pid))
#ifndef FAULT_NO_RETRY
    :: take_word() -> run_and_release(false)
#endif
    fi
}

/* As the trim thread does. It leaves what was handed off to the threads that wait for it. */
inline borrow()
{
    atomic { take_word(); started[_pid]++; other = load(OWNER) }
    if
    :: other ->
        drop_bias_and_fence();
#ifndef FAULT_BORROWER_DOES_NOT_WAIT
        !load(FLAG(other))
#endif
    :: else
    fi;
    enter();
    run_operation(_pid);
    atomic { holders--; store(OWNER, other, GIVE_BACK_ORDER); other = 0 }
    d_step { may_update(WORD, RELEASE); memory[WORD] = 0 }
}

active [THREADS] proctype thread()
{
    byte other, work, rest;
    bool pushed;
    if
    :: _pid == 1 -> d_step { memory[OWNER] = 1; started[0] = 1 }
    :: _pid != 1 && started[0]
    fi;
#ifdef THIRD_THREAD_BORROWS
    if
    :: _pid == 3 -> borrow()
    :: else
    fi;
#endif
    do
    :: started[_pid] == OPERATIONS -> break
    :: atomic { started[_pid] < OPERATIONS; started[_pid]++; store(FLAG(_pid), true, RELAXED) }
        if
        :: load(OWNER) == _pid ->
            enter();
            run_operation(_pid);
            atomic { holders--; store(FLAG(_pid), false, FLAG_ORDER) }
        :: else ->
            store(FLAG(_pid), false, RELEASE);
            if
            :: take_word() -> run_and_release(true)
            :: memory[WORD] -> hand_off()
            fi
        fi;
        d_step { assert(load(RESULT(_pid)) == started[_pid]); is_queued[_pid] = false }
    od
}
