#include "calls.h"

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static const struct {
    blocking_send *blocking;
    request_send *nonblocking, *persistent;
} sends[] = {
    [STANDARD] = {MPI_Send, MPI_Isend, MPI_Send_init},
    [SYNCHRONOUS] = {MPI_Ssend, MPI_Issend, MPI_Ssend_init},
    [BUFFERED] = {MPI_Bsend, MPI_Ibsend, MPI_Bsend_init},
    [READY_MODE] = {MPI_Rsend, MPI_Irsend, MPI_Rsend_init},
};

enum mode mode_draw(struct dice *dice)
{
    static const enum mode modes[] = {STANDARD, STANDARD,    STANDARD,
                                      STANDARD, SYNCHRONOUS, BUFFERED};
    return PICK(dice, modes);
}

void call_send(struct pending *send, enum mode mode, struct address to)
{
    sends[mode].blocking(ARGUMENTS(send->sent), to.rank, to.tag, to.comm);
    pending_retire(send, MPI_STATUS_IGNORE);
}

void call_receive(struct pending *receive, struct address from)
{
    MPI_Status own, *status = one_in(OWN, 4) ? MPI_STATUS_IGNORE : &own;
    MPI_Recv(ARGUMENTS(receive->received), from.rank, from.tag, from.comm, status);
    pending_retire(receive, status);
}

void call_init_send(struct pending *send, enum mode mode, struct address to)
{
    sends[mode].persistent(ARGUMENTS(send->sent), to.rank, to.tag, to.comm, &send->request);
    send->is_persistent = true;
}

void call_init_receive(struct pending *receive, struct address from)
{
    MPI_Recv_init(ARGUMENTS(receive->received), from.rank, from.tag, from.comm, &receive->request);
    receive->is_persistent = true;
}

void call_start_send(struct pending *send, enum mode mode, struct address to)
{
    if (one_in(OWN, 6)) {
        call_init_send(send, mode, to);
        MPI_Start(&send->request);
    } else {
        sends[mode].nonblocking(ARGUMENTS(send->sent), to.rank, to.tag, to.comm, &send->request);
    }
    if (one_in(OWN, 2))
        layout_free_type(&send->sent->layout);
}

void call_start_receive(struct pending *receive, struct address from)
{
    if (one_in(OWN, 6)) {
        call_init_receive(receive, from);
        MPI_Start(&receive->request);
    } else {
        MPI_Irecv(ARGUMENTS(receive->received), from.rank, from.tag, from.comm, &receive->request);
    }
}

void call_probe(struct address from, MPI_Message *matched, MPI_Status *status)
{
    if (one_in(OWN, 2)) {
        if (matched)
            MPI_Mprobe(from.rank, from.tag, from.comm, matched, status);
        else
            MPI_Probe(from.rank, from.tag, from.comm, status);
        return;
    }
    for (int found = false; !found;)
        if (matched)
            MPI_Improbe(from.rank, from.tag, from.comm, &found, matched, status);
        else
            MPI_Iprobe(from.rank, from.tag, from.comm, &found, status);
}
