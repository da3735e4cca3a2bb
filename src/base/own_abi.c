#include "base/own_abi.h"

__attribute__((weak)) struct own_abi own_abi = {.which = LIBRARY_STANDARD};
