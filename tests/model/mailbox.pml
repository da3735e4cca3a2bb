/* The mailbox: two origins add 1 to a word of the target and fetch the old value; the first does so
 * twice, so that a slot is used again. The target may stop polling at any time. In the variant, the
 * second origin has no CMA, and the target has only its helper thread.
 *
 * Mirrors take_slot, leave_slot, has_left, run_in_slot, await_late_reply and refuse_queue in
 * rma/mailbox_origin.c, mailbox_take_ownership in rma/mailbox.h, serve_burst and run_helper in
 * rma/mailbox.c, and run_otherwise in rma/batch.c. Timeouts are left to chance, and an origin that
 * has CMA never asks again.
 *
 * Holds: each request runs exactly once, alone, and its origin gets its own result; nobody waits
 * for ever. */
/* variant: NO_CMA */

#define THREADS 3
#define SLOTS 2
#define POSTED 1
#define ANSWERED 2
#define REFUSED 3

#define GATE 1
#define VALUE 2
#define STATE(ticket) (3 + (ticket) % SLOTS)
#define DATA(ticket) (3 + SLOTS + (ticket) % SLOTS)
#define FINISHED(ticket) (3 + 2 * SLOTS + (ticket) % SLOTS)
#define CELLS (3 + 3 * SLOTS)
#include "memory.inc"

#ifdef FAULT_RELAXED_POST
#define POST_ORDER RELAXED
#else
#define POST_ORDER RELEASE
#endif
#ifdef FAULT_RELAXED_ANSWER
#define ANSWER_ORDER RELAXED
#else
#define ANSWER_ORDER RELEASE
#endif
#if defined NO_CMA || defined FAULT_RINGS_EARLY
#define HELPER
#define must_run (ME == 1)
#else
#define must_run false
#endif

/* Only read-modify-writes change the first three. */
byte next_ticket, next_to_own;
bool is_rung, needs_gate[SLOTS];
byte total, runs[2], fetched[2]; /* only for the assertions */

/* A command names its origin, and no result looks like one. */
#define COMMAND 100
#define slot_state(ticket, phase) ((ticket) * 4 + (phase))
#define is_posted(ticket) (load(STATE(ticket)) == slot_state(ticket, POSTED))
#define has_left(back) (load(FINISHED(ticket + SLOTS - (back))) + (back) > ticket)
#define gate_hold() d_step { may_update(GATE, RELAXED) && !memory[GATE]; memory[GATE] = true }

inline add_one(origin)
{
    old = load(VALUE);
    atomic {
        assert(old == total);
        total++;
        runs[origin]++;
        fetched[origin] = old;
        store(VALUE, old + 1, RELAXED)
    }
}

/* Leaves 0 in `count` if it fails. */
inline take_ownership(from)
{
    count = (is_posted(from + 1) -> 2 : 1);
    d_step {
        count = (next_to_own == from -> count : 0);
        next_to_own = next_to_own + count
    }
}

inline refuse_queue()
{
#ifdef FAULT_REFUSES_UNOWNED
    count = 1;
#else
    take_ownership(ticket);
#endif
#ifdef FAULT_FORGETS_THOSE_BEHIND
    count = (count > 0);
#endif
    if
    :: count > 0 -> store(STATE(ticket), slot_state(ticket, REFUSED), RELEASE)
    :: else
    fi;
    if
    :: count > 1 -> store(STATE(ticket + 1), slot_state(ticket + 1, REFUSED), RELEASE)
    :: else
    fi;
    count = 0
}

inline run_in_slot(is_gated)
{
    d_step { ticket = next_ticket; next_ticket++ }
#ifndef FAULT_SLOT_TAKEN_EARLY
    has_left(SLOTS);
#endif
    atomic { needs_gate[ticket % SLOTS] = is_gated; store(DATA(ticket), COMMAND + ME, RELAXED) }
    store(STATE(ticket), slot_state(ticket, POSTED), POST_ORDER);
#ifndef FAULT_RINGS_EARLY
    (!is_posted(ticket) || has_left(1));
#endif
    if
    :: !is_posted(ticket)
    :: is_posted(ticket) && must_run -> d_step { fence(); is_rung = true }
    :: is_posted(ticket) && !must_run -> refuse_queue()
    fi;
    !is_posted(ticket);
    d_step {
        has_run = load(STATE(ticket)) % 4 == ANSWERED;
        assert(!has_run || load(DATA(ticket)) == fetched[ME])
    }
    atomic { store(FINISHED(ticket), ticket + 1, RELEASE); ticket = 0 }
}

active [2] proctype origin()
{
    byte done, ticket, count, old;
    bool has_run;
    do
    :: done == 2 - ME -> break
    :: else ->
        run_in_slot(true);
        if
        :: has_run
        :: !has_run ->
            gate_hold();
            if
            :: must_run ->
                do
                :: has_run -> break
                :: else -> run_in_slot(false)
                od
            :: else -> add_one(ME)
            fi;
            store(GATE, false, RELEASE)
        fi;
        d_step { done++; assert(runs[ME] == done); has_run = false; old = 0 }
    od
}

inline serve_burst()
{
    do
    :: d_step { count == 0; first = 0 } break
    :: count > 0 ->
        if
        :: d_step { needs_gate[first % SLOTS] && !held && may_update(GATE, RELAXED);
                    held = !memory[GATE]; memory[GATE] = true }
        :: !needs_gate[first % SLOTS] || held
        fi;
#ifdef FAULT_IGNORES_GATE
        may_run = true;
#else
        may_run = !needs_gate[first % SLOTS] || held;
#endif
        if
        :: may_run ->
            d_step { who = load(DATA(first)); assert(who >= COMMAND) }
            add_one(who - COMMAND);
            atomic { store(DATA(first), old, RELAXED); old = 0; who = 0 }
        :: else
        fi;
        if
        :: held && (count == 1 || !needs_gate[(first + 1) % SLOTS]) ->
            atomic { store(GATE, false, RELEASE); held = false }
        :: else
        fi;
        atomic {
            store(STATE(first), slot_state(first, (may_run -> ANSWERED : REFUSED)), ANSWER_ORDER);
            first++;
            count--;
            may_run = false
        }
    od
}

inline serve_from()
{
    take_ownership(first);
    serve_burst()
}

active proctype target()
{
    byte first, count, old, who;
    bool held, may_run;
end:
    do
#ifdef HELPER
    :: d_step { is_rung; is_rung = false }
        do
        :: first = next_to_own;
            if
            :: is_posted(first) -> serve_from()
            :: else -> first = 0; break
            fi
        od
#else
    :: d_step { is_posted(next_to_own); first = next_to_own } serve_from()
    :: break
#endif
    od
}
