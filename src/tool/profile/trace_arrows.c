#include "tool/profile/trace.h"

#include <stdlib.h>

#define ORDER_BY(member)                                                                           \
    do {                                                                                           \
        if (a->member != b->member)                                                                \
            return a->member < b->member ? -1 : 1;                                                 \
    } while (0)

static int compare_channels(const struct message_end *a, const struct message_end *b)
{
    ORDER_BY(from);
    ORDER_BY(to);
    ORDER_BY(tag);
    ORDER_BY(context);
    return 0;
}

static int compare_ends(const void *left, const void *right)
{
    const struct message_end *a = left, *b = right;
    int order = compare_channels(a, b);
    if (order)
        return order;
    ORDER_BY(kind);
    ORDER_BY(began);
    ORDER_BY(position);
    return 0;
}

/* The channel's sends lie before `receives`, and its receives from there up to `end`. */
static void pair_channel(struct message_end *send, struct message_end *receives,
                         const struct message_end *end, arrow_writer *write, void *argument)
{
    for (struct message_end *receive = receives; send < receives && receive < end;) {
        if (send->shown_at && send->shown_at < receive->shown_at)
            write(send, receive, argument);
        uint32_t paired = (uint32_t)min64(send->count, receive->count);
        send->count -= paired;
        receive->count -= paired;
        send += !send->count;
        receive += !receive->count;
    }
}

void trace_pair_messages(struct message_end *ends, size_t count, arrow_writer *write,
                         void *argument)
{
    qsort(ends, count, sizeof *ends, compare_ends);
    for (struct message_end *first = ends, *end = ends; first < ends + count; first = end) {
        struct message_end *receives = first;
        for (; end < ends + count && compare_channels(first, end) == 0; end++)
            receives += end->kind == TRACE_SEND;
        pair_channel(first, receives, end, write, argument);
    }
}
