/* How far apart two ranks are. */
#ifndef HEARTH_TOOL_PROFILE_LOCALITY_H
#define HEARTH_TOOL_PROFILE_LOCALITY_H

/* -1 where it is not known. */
struct spot {
    int l3, node;
};

enum locality { SAME_L3, SAME_NODE, ACROSS_NODES, UNKNOWN_LOCALITY, LOCALITIES };

/* An L3 cache may span nodes, and then the nodes count. */
static inline enum locality locality_between(struct spot a, struct spot b)
{
    if (a.node < 0 || b.node < 0)
        return UNKNOWN_LOCALITY;
    if (a.node != b.node)
        return ACROSS_NODES;
    return a.l3 >= 0 && a.l3 == b.l3 ? SAME_L3 : SAME_NODE;
}

#endif
