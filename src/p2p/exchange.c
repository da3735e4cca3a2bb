/* A send and a receive as one operation. */
#include "base/memory.h"
#include "p2p/engine.h"
#include "p2p/progress.h"

#include <stdlib.h>

struct exchange {
    struct task task;
    struct request *whole, *send, *receive;
    void *copy; /* of the outgoing data, when the incoming replaces it */
};

static int start_sending(const struct payload *outgoing, const struct route *to, bool replace,
                         struct exchange *exchange)
{
    struct payload copy = {0};
    if (replace)
        TRY(payload_duplicate(outgoing, &copy));
    exchange->copy = copy.base;
    exchange->send = p2p_start_send(replace ? &copy : outgoing, to, SEND_STANDARD);
    return MPI_SUCCESS;
}

int p2p_exchange(const struct payload *outgoing, const struct route *to,
                 const struct payload *incoming, const struct route *from, bool replace,
                 struct outcome *outcome)
{
    if (likely(send_if_eager(outgoing, to)))
        return p2p_receive(incoming, from, outcome);
    struct exchange exchange;
    TRY(start_sending(outgoing, to, replace, &exchange));
    int error = p2p_receive(incoming, from, outcome);
    request_await(exchange.send, NULL);
    free(exchange.copy);
    return error;
}

static enum task_result advance(struct task *task)
{
    struct exchange *exchange = CONTAINER_OF(task, struct exchange, task);
    if (!request_is_complete(exchange->send) || !request_is_complete(exchange->receive))
        return TASK_IDLE;
    exchange->whole->outcome = exchange->receive->outcome;
    request_complete(exchange->whole);
    return TASK_FINISHED;
}

static int report(struct request *request)
{
    return receive_report(((struct exchange *)request->state)->receive);
}

static int destroy(struct request *request)
{
    struct exchange *exchange = request->state;
    request_free(exchange->send);
    request_free(exchange->receive);
    free(exchange->copy);
    free(exchange);
    return MPI_SUCCESS;
}

static void explain(const struct request *request, struct wait *wait)
{
    const struct exchange *exchange = request->state;
    wait->request = request_is_complete(exchange->receive) ? exchange->send : exchange->receive;
}

int p2p_start_exchange(const struct payload *outgoing, const struct route *to,
                       const struct payload *incoming, const struct route *from, bool replace,
                       struct request **request)
{
    static const struct request_class class = {
        .report = report, .destroy = destroy, .explain = explain};
    struct exchange begun = {.task = {.advance = advance}};
    TRY(start_sending(outgoing, to, replace, &begun));
    begun.receive = p2p_start_receive(incoming, from);
    begun.whole = *request = request_create(&class, &to->comm->object);
    struct exchange *exchange = (*request)->state = memory_copy(&begun, sizeof begun);
    progress_add_task(&exchange->task);
    return MPI_SUCCESS;
}
