/* The cursor of a rendezvous, used for three messages in turn. Each may be cancelled, truncated or
 * partly carried by its RTS, or short, and either end may take any range. After each, the trim thread may
 * free the cursor, and the next message then has a new one. The rings are plain queues, and one
 * counter needs no store buffers.
 *
 * Mirrors cursor_open, cursor_open_short, cursor_settle, cursor_skip and cursor_take in p2p/cursor.c, and the counting
 * of bytes by rendezvous_send_rts, rendezvous_withdraw, rendezvous_send_cts, resend and
 * rendezvous_handle in p2p/rendezvous.c, and by transfer_advance and move_range in p2p/transfer.c.
 * Freeing mirrors cursors_trim in p2p/cursor.c, has_let_go_of_cursors in p2p/lane_trim.c, and
 * end_send in p2p/rendezvous.c.
 *
 * Holds: a message is matched or cancelled, never both; each byte moves once, while both ends'
 * operations are active; both ends complete, and no packet comes for one that has; the receiver
 * never touches a freed cursor. */

#define MESSAGES 3
#define BYTES 3

mtype = { RTS, CTS, MOVED, RESEND }; /* MOVED is FRAGMENT or COPIED */

/* A kind, a message's number, and then: an RTS's ticket and carried bytes, the wanted bytes, or
 * a range. */
chan to_receiver = [MESSAGES + BYTES] of { mtype, byte, byte, byte };
chan to_sender = [1 + BYTES] of { mtype, byte, byte, byte };

byte counter;

/* Only for the assertions. */
byte sending, receiving; /* the active message, or 0 */
byte freed_after;        /* the last message whose cursor has been freed */
byte moved;              /* a bit for each byte of the message being received */
bool is_cancelled[MESSAGES + 1], is_matched[MESSAGES + 1];

#define bits(offset, bytes) (((1 << (bytes)) - 1) << (offset))

inline move(offset, bytes)
{
    d_step {
        assert(sending == message && receiving == message && !(moved & bits(offset, bytes)));
        moved = moved | bits(offset, bytes)
    }
}

#define touch() assert(message > freed_after)

inline cursor_settle(outcome)
{
#ifdef FAULT_SETTLE_NOT_ATOMIC
    outcome = counter == ticket;
    counter = (outcome -> ticket + 1 : counter);
#else
    d_step { touch(); outcome = counter == ticket; counter = counter + outcome }
#endif
    assert(!(is_cancelled[message] && is_matched[message]))
}

/* Only its last load or compare-and-swap has an effect, so it is one step. */
#define has_untaken (counter > ticket && counter - (ticket + 1) < total)
inline cursor_take()
{
    atomic {
        has_untaken;
        offset = counter - (ticket + 1);
        select(bytes : 1 .. total - offset);
        counter = counter + bytes
    }
}

/* A packet counts as consumed as soon as it is read, which is earlier than in the code. */
#ifdef FAULT_FREED_WITH_PACKETS_UNREAD
#define has_let_go true
#else
#define has_let_go (len(to_receiver) == 0)
#endif

/* It has the lane's lock, so it is a step of the sender. */
inline cursors_trim()
{
    if
    :: d_step { has_let_go && !was_withdrawn; freed_after = message; next_ticket = 0; is_at_next_ticket = false }
    :: skip
    fi
}

active proctype sender()
{
    byte message, next_ticket, ticket, total, done, offset, bytes;
    bool was_withdrawn, is_at_next_ticket;
    for (message : 1 .. MESSAGES) {
        atomic { /* cursor_open */
            sending = message;
            ticket = next_ticket;
            counter = (is_at_next_ticket -> counter : ticket);
            if
            :: done = BYTES; next_ticket++; is_at_next_ticket = true /* short */
            :: select(done : 0 .. 1);
#ifndef FAULT_TICKET_REUSED
                next_ticket = next_ticket + BYTES + 2;
#endif
#ifndef FAULT_COUNTER_LEFT_BEHIND
                is_at_next_ticket = false
#endif
            fi
        }
        to_receiver ! RTS, message, ticket, done;
        if
        :: cursor_settle(is_cancelled[message])
        :: skip
        fi;
        if
        :: is_cancelled[message] ->
#ifndef FAULT_WITHDRAWN_CURSOR_FREED
            was_withdrawn = true
#endif
        :: else ->
            to_sender ? CTS, eval(message), total, _;
            do
            :: done >= total -> break
            :: done < total ->
                if
                :: cursor_take(); move(offset, bytes); to_receiver ! MOVED, message, offset, bytes
                :: to_sender ? RESEND, eval(message), offset, bytes;
                    move(offset, bytes);
                    to_receiver ! MOVED, message, offset, bytes
                :: to_sender ? MOVED, eval(message), offset, bytes
                fi;
                d_step { done = done + bytes; offset = 0; bytes = 0 }
            od
        fi;
        atomic { sending = 0; total = 0; done = 0 }
        cursors_trim()
    }
    assert(empty(to_sender))
}

inline receive()
{
    atomic {
        receiving = message;
        select(total : 1 .. BYTES);
        moved = bits(0, (done < total -> done : total))
    }
#ifndef FAULT_CARRIED_BYTES_NOT_SKIPPED
    d_step { touch(); counter = (done < total -> ticket + 1 + done : counter) }
#endif
    to_sender ! CTS, message, total, 0;
    do
    :: done >= total -> break
    :: done < total ->
        touch(); /* it may look for a range, also when none is left */
        if
        :: cursor_take();
            if
            :: move(offset, bytes); to_sender ! MOVED, message, offset, bytes
            :: to_sender ! RESEND, message, offset, bytes; bytes = 0 /* CMA failed */
            fi
        :: to_receiver ? MOVED, eval(message), offset, bytes
        fi;
        d_step { done = done + bytes; offset = 0; bytes = 0 }
    od;
    atomic { assert(moved == bits(0, total)); receiving = 0; moved = 0; total = 0 }
}

active proctype receiver()
{
    byte message, ticket, total, done, offset, bytes;
    for (message : 1 .. MESSAGES) {
        to_receiver ? RTS, eval(message), ticket, done;
        cursor_settle(is_matched[message]);
        if
        :: is_matched[message] -> receive()
        :: else -> assert(is_cancelled[message])
        fi
    }
    assert(empty(to_receiver))
}
