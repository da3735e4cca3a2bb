/* What one member says about a collective, and how two members' statements must agree. */
#ifndef HEARTH_CHECK_STATEMENT_H
#define HEARTH_CHECK_STATEMENT_H

#include "check/digest.h"
#include "object/comm.h"
#include "observe/finding.h"

#include <limits.h>

enum { NO_ROOT = INT_MIN };

/* The data that a member sends to, and expects from, a partner. */
struct dealings {
    struct digest sends, expects;
};

struct statement {
    struct site site;
    int root;
    char operation[32];       /* empty unless it reduces */
    char terms[96];           /* other arguments that all must share, in words */
    int64_t element;          /* the size of a reduction's datatype */
    uint64_t shares;          /* a hash of a reduce-scatter's counts */
    struct dealings dealings; /* if they are the same with each partner */
};

/* The caller and one other member, or the caller twice. */
struct pairing {
    const struct comm *comm;
    int rank; /* the other's */
    const struct statement *own, *other;
};

/* Each posts a finding unless the two agree. */
void pairing_check_call(const struct pairing *pairing);
void pairing_check_sent(const struct pairing *pairing, const struct digest *sent,
                        const struct digest *expected_by_other);
void pairing_check_expected(const struct pairing *pairing, const struct digest *expected,
                            const struct digest *sent_by_other);

#endif
