/* The placement of ranks that no option places.
 *
 * A *cell* is the free cores that share an L3, a NUMA node and a package. Ranks are dealt one by
 * one to the node, then the package, then the cell that has the fewest, and are numbered along the
 * topology. If they need half of the cores or less, they also divide the cells that are left over.
 *
 *     two nodes of two L3s of four cores     node 0              node 1
 *     -n 2                                   [0 1    ][       ]  [       ][       ]
 *     -n 3                                   [0      ][1      ]  [2                ]
 *     -n 13                                  [0 1 2 3][4 5 6  ]  [7 8 9  ][10 11 12]
 *     -n 4, with threads                     [0      ][1      ]  [2      ][3       ]
 *
 * Plain ranks share their cell, so the kernel can still move them. Ranks with threads divide its
 * cores. If their threads do not fit the cells, those grow to nodes, packages or the machine. */
#ifndef HEARTH_LAUNCH_PLACE_DEFAULT_H
#define HEARTH_LAUNCH_PLACE_DEFAULT_H

#include "launch/place/plan.h"

/* Keeps off the cores in plan->load, and starts a small job's search at plan->first_cpu. Sets
 * plan->cpus, unless the ranks are better left to the kernel. */
void default_place(struct plan *plan);

#endif
