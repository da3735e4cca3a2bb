#include "check/check.h"

#include "base/asan.h"
#include "base/error.h"
#include "base/settings.h"
#include "check/bounds.h"
#include "check/collectives.h"
#include "check/files.h"
#include "check/finding.h"
#include "check/flags.h"
#include "check/ledger.h"
#include "check/remarks.h"
#include "check/suspicion.h"
#include "check/windows.h"

bool check_follows_calls;

/* A rank that does not check would take the others' statements for the data of its collectives. */
static bool is_at_odds_with_job(void)
{
    return settings.check ? check_raise_flag(SOME_RANK_CHECKS) & SOME_RANK_DOES_NOT_CHECK
                          : check_raise_flag(SOME_RANK_DOES_NOT_CHECK) & SOME_RANK_CHECKS;
}

int check_start(void)
{
    if (is_at_odds_with_job())
        return fail(MPI_ERR_OTHER, "HEARTH_CHECK is on for only some of the job's ranks; set it "
                                   "for all or none, as mpiexec --check does");
    if (settings.check && settings.check_suppressions && !own_job->header->launcher_pid)
        return fail(MPI_ERR_OTHER, "HEARTH_CHECK_SUPPRESSIONS needs the launcher; start the "
                                   "program with mpiexec -n 1");
    if (settings.check) {
        remarks_start();
        suspicion_start();
        messages_start_checking();
    } else if (asan_watches_program_only()) {
        messages_start_checking_room();
    }
    check_follows_calls = settings.check || bounds_are_known();
    return MPI_SUCCESS;
}

void check_end_of_world(bool is_last)
{
    struct site site;
    site_capture(&site, "MPI_Finalize");
    if (is_last)
        ledger_check_none_is_left(site.call);
    collectives_check_plain(&comm_world, &site, NO_ROOT, true);
    if (is_last) {
        messages_check_none_is_left();
        windows_check_none_is_left(site.call);
        files_check_none_is_left(site.call);
    }
    finding_await_reports();
}

void check_end_of_last_session(void)
{
    ledger_check_none_is_left("MPI_Session_finalize");
    windows_check_none_is_left("MPI_Session_finalize");
    files_check_none_is_left("MPI_Session_finalize");
    finding_await_reports();
}
