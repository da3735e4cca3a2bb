/* Finds the name that a user probably meant. Offer each candidate, then read `nearest`. */
#ifndef HEARTH_BASE_SUGGEST_H
#define HEARTH_BASE_SUGGEST_H

struct suggestion {
    const char *typed;
    const char *nearest; /* NULL until something is offered */
    int distance;        /* edits from `typed` to `nearest`, ignoring letter case */
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

#endif
