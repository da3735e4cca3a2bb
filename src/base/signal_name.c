#include "base/signal_name.h"

#include <signal.h>

const char *signal_abbreviation(int number)
{
#define NAMED_SIGNAL(name) [SIG##name] = #name
    static const char *const names[NSIG] = {
        NAMED_SIGNAL(HUP),    NAMED_SIGNAL(INT),  NAMED_SIGNAL(QUIT),  NAMED_SIGNAL(ILL),
        NAMED_SIGNAL(TRAP),   NAMED_SIGNAL(ABRT), NAMED_SIGNAL(BUS),   NAMED_SIGNAL(FPE),
        NAMED_SIGNAL(KILL),   NAMED_SIGNAL(USR1), NAMED_SIGNAL(SEGV),  NAMED_SIGNAL(USR2),
        NAMED_SIGNAL(PIPE),   NAMED_SIGNAL(ALRM), NAMED_SIGNAL(TERM),  NAMED_SIGNAL(CHLD),
        NAMED_SIGNAL(CONT),   NAMED_SIGNAL(STOP), NAMED_SIGNAL(TSTP),  NAMED_SIGNAL(TTIN),
        NAMED_SIGNAL(TTOU),   NAMED_SIGNAL(URG),  NAMED_SIGNAL(XCPU),  NAMED_SIGNAL(XFSZ),
        NAMED_SIGNAL(VTALRM), NAMED_SIGNAL(PROF), NAMED_SIGNAL(WINCH), NAMED_SIGNAL(POLL),
        NAMED_SIGNAL(PWR),    NAMED_SIGNAL(SYS),
    };
    return number > 0 && number < NSIG && names[number] ? names[number] : "RT";
}
