#include "check/statement.h"

#include "check/finding.h"
#include "object/comm_title.h"

#include <stdio.h>
#include <string.h>

/* What follows the name of a member's call in a finding. */
struct deed {
    char text[DIGEST_TEXT_BYTES + 48];
};

/* The lower rank comes first, so that the report is the same whichever of the two makes it. */
static void report(const struct pairing *pairing, enum rule rule, struct deed own,
                   struct deed other, const char *subject, const char *remedy)
{
    const struct comm *comm = pairing->comm;
    const struct peer *peer = comm->peers[pairing->rank];
    /* The size of a reduction's elements has a say in its algorithm. */
    struct finding finding = {.is_unsafe = pairing->own->element != pairing->other->element};
    if (own_peer <= peer)
        finding_add_actor(&finding, own_peer, comm->rank, &pairing->own->site, "%s", own.text);
    finding_add_actor(&finding, peer, pairing->rank, &pairing->other->site, "%s", other.text);
    if (own_peer > peer)
        finding_add_actor(&finding, own_peer, comm->rank, &pairing->own->site, "%s", own.text);
    finding_post(&finding, rule, remedy, "ranks disagree about %s on %s", subject,
                 comm_title(comm).text);
}

static bool roots_agree(const struct pairing *pairing)
{
    int own = pairing->own->root, other = pairing->other->root;
    if (own == NO_ROOT || !comm_is_inter(pairing->comm))
        return own == other;
    if (own >= 0)
        return other == (pairing->rank == own ? MPI_ROOT : MPI_PROC_NULL);
    return other >= 0 && (own == MPI_ROOT) == (other == pairing->comm->rank);
}

static struct deed with_root(int root)
{
    struct deed deed;
    if (root == MPI_ROOT || root == MPI_PROC_NULL)
        snprintf(deed.text, sizeof deed.text, " with root %s",
                 root == MPI_ROOT ? "MPI_ROOT" : "MPI_PROC_NULL");
    else
        snprintf(deed.text, sizeof deed.text, " with root %d", root);
    return deed;
}

static struct deed with(const char *argument)
{
    struct deed deed;
    snprintf(deed.text, sizeof deed.text, " with %s", argument);
    return deed;
}

void pairing_check_call(const struct pairing *pairing)
{
    const struct statement *own = pairing->own, *other = pairing->other;
    if (strcmp(own->site.call, other->site.call) != 0)
        report(pairing, RULE_COLLECTIVE_ORDER, (struct deed){""}, (struct deed){""},
               "which collective comes next",
               "Make every member call the same collectives in the same order, blocking or not.");
    if (!roots_agree(pairing))
        report(pairing, RULE_COLLECTIVE_ROOT, with_root(own->root), with_root(other->root),
               "the root of a collective",
               comm_is_inter(pairing->comm)
                   ? "Pass MPI_ROOT at the root, MPI_PROC_NULL in the rest of its group, and the "
                     "root's rank in the other group."
                   : "Pass the same root on every rank.");
    if (*own->operation && *other->operation && strcmp(own->operation, other->operation) != 0)
        report(pairing, RULE_REDUCTION_OPERATION, with(own->operation), with(other->operation),
               "the operation of a reduction", "Pass the same operation on every rank.");
    if (strcmp(own->terms, other->terms) != 0)
        report(pairing, RULE_COLLECTIVE_ARGUMENT, with(own->terms), with(other->terms),
               "the arguments of a collective", "Pass the same for these on every rank.");
}

static struct deed dealing(const struct pairing *pairing, bool sends, const struct digest *data,
                           int partner)
{
    struct deed deed;
    if (*pairing->own->operation)
        snprintf(deed.text, sizeof deed.text, " of %s", digest_describe(data).text);
    else
        snprintf(deed.text, sizeof deed.text, " %s %s %s rank %d", sends ? "sends" : "expects",
                 digest_describe(data).text, sends ? "to" : "from", partner);
    return deed;
}

static void statement_check_data(const struct pairing *pairing, bool sends,
                                 const struct digest *own, const struct digest *other)
{
    if (!digests_match(own, other))
        report(pairing, own->bytes == other->bytes ? RULE_COLLECTIVE_TYPE : RULE_COLLECTIVE_SIZE,
               dealing(pairing, sends, own, pairing->rank),
               dealing(pairing, !sends, other, pairing->comm->rank),
               own->bytes == other->bytes ? "the datatypes of a collective"
                                          : "the amount of data in a collective",
               "Make the counts and datatypes of both describe the same predefined types in the "
               "same order. Unlike a receive, a collective may not expect more than is sent.");
    if (pairing->own->shares != pairing->other->shares)
        report(pairing, RULE_COLLECTIVE_SIZE, (struct deed){""},
               (struct deed){" with other recvcounts"}, "the shares of a reduce-scatter",
               "Pass the same recvcounts on every rank.");
}

void pairing_check_sent(const struct pairing *pairing, const struct digest *sent,
                        const struct digest *expected_by_other)
{
    statement_check_data(pairing, true, sent, expected_by_other);
}

void pairing_check_expected(const struct pairing *pairing, const struct digest *expected,
                            const struct digest *sent_by_other)
{
    statement_check_data(pairing, false, expected, sent_by_other);
}
