#include "observe/hooks.h"

struct hooks hooks;
