# A job in the foreground of an interactive shell.
. "$SOURCE/tests/launch/launch.bash"

# Not an MPI program, so only a terminal makes the C library show its prompt.
compile ask <<'END'
#include <string.h>
#include <unistd.h>

int main(void)
{
    int number;
    if (strcmp(getenv("HEARTH_RANK"), "0") != 0)
        printf("rank 1 is here\n");
    else
        while (printf("number? ") && scanf("%d", &number) == 1)
            printf("twice is %d\n", 2 * number);
    pause();
}
END
expect 0 python3 "$SOURCE/tests/launch/terminal.py"
