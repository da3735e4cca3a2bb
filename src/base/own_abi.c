#include "base/own_abi.h"

#include "base/settings.h"

__attribute__((weak)) struct own_abi own_abi = {.which = LIBRARY_STANDARD};

bool own_abi_forgives(enum slip slip)
{
    return own_abi.slips & slip && !settings.check;
}
