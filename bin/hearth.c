#include "tool/commands/commands.h"

int main(int argc, char **argv)
{
    return hearth(argv + (argc > 0));
}
