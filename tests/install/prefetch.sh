# The optimiser keeps a function that does nothing but prefetch.
. "$SOURCE/tests/install/install.bash"

cat >fetch.c <<'END'
#include "base/compiler.h"
static NOINLINE void ask_for(const char *line)
{
    prefetch(line);
}
void caller(const char *line)
{
    ask_for(line);
}
END
expect 0 cc -O2 -I"$SOURCE/src" -S -o - fetch.c
contains out ask_for
