#include "api/slips.h"

#include "base/settings.h"
#include "base/thread.h"
#include "check/finding.h"
#include "check/kept_sites.h"

static const struct {
    const char *deed, *remedy;
} slips[SLIP_COUNT] = {
    [SLIP_NEGATIVE_COLOR] = {"has a negative color",
                             "Pass MPI_UNDEFINED, or a color that is not negative."},
    [SLIP_ALIASED_BUFFERS] = {"has the same memory for its input and its output",
                              "Use separate buffers, or MPI_IN_PLACE where the call takes it."},
    [SLIP_UNUSED_DATATYPE] = {"has a null or uncommitted datatype",
                              "Pass a committed datatype, even with a count of 0."},
    [SLIP_OPERAND] = {"has an operation that is not defined for its datatype",
                      "Use an integer datatype, such as MPI_UNSIGNED_CHAR for bytes."},
};

bool slip_is_forgiven(enum slip slip)
{
    if (own_abi.forgives[slip] && settings.check) {
        struct finding finding = {0};
        finding_add_actor(&finding, own_peer, -1, site_keep(this_thread.call), " %s",
                          slips[slip].deed);
        finding_post(&finding, RULE_SLIP, slips[slip].remedy,
                     "a call breaks the standard in a way that only some MPIs let pass");
    }
    return own_abi.forgives[slip];
}

void slip_note_unused_type(const struct datatype *type)
{
    if (!type || !type->committed)
        slip_is_forgiven(SLIP_UNUSED_DATATYPE);
}

void slip_note_operand(const struct op *op, const struct datatype *type)
{
    if (op && type && type->uniform && op->is_slip[type->uniform->operand])
        slip_is_forgiven(SLIP_OPERAND);
}
