#include "rma/command.h"

#include "copy/cma.h"

#include <unistd.h>

#include "unit.h"

enum { CELLS = 400, COMMANDS = 600, WIDEST = 4 };

static int memory[CELLS], results[COMMANDS][WIDEST];
static int model[CELLS], expected[COMMANDS][WIDEST];
static _Alignas(struct rma_command) char list[COMMANDS_BYTES];
static char scratch[COMMANDS_BYTES];

/* Writes a random command, and does the same to the model. */
static size_t add_command(struct rma_command *command, int number, uint64_t *seed)
{
    enum update_action action = unit_random(seed, UPDATE_COMPARE_AND_SWAP + 1);
    int count = action == UPDATE_COMPARE_AND_SWAP ? 1 : 1 + (int)unit_random(seed, WIDEST);
    int first = (int)unit_random(seed, CELLS - WIDEST), *operand = (int *)command->operand;
    bool fetches = action == UPDATE_NO_OP || unit_random(seed, 2);
    *command = (struct rma_command){(uintptr_t)&memory[first], fetches ? results[number] : NULL,
                                    count * sizeof(int),       action,
                                    (uintptr_t)MPI_SUM,        (uintptr_t)MPI_INT};
    for (int i = 0; i < WIDEST; i++)
        operand[i] = (int)unit_random(seed, 3);
    for (int i = 0; i < count; i++) {
        int *cell = &model[first + i];
        expected[number][i] = fetches ? *cell : 0;
        if (action == UPDATE_COMBINE)
            *cell += operand[i];
        else if (action == UPDATE_REPLACE ||
                 (action == UPDATE_COMPARE_AND_SWAP && *cell == operand[1]))
            *cell = operand[i];
    }
    return command_size(action, command->bytes);
}

static struct rma_commands make_commands(uint64_t seed)
{
    memset(results, 0, sizeof results);
    memset(expected, 0, sizeof expected);
    char *end = list;
    for (int number = 0; number < COMMANDS; number++)
        end += add_command((void *)end, number, &seed);
    return (struct rma_commands){(void *)list, (void *)end};
}

static void check_outcome(void)
{
    assert_memory_equal(memory, model, sizeof model);
    assert_memory_equal(results, expected, sizeof expected);
}

UNIT_TEST(a_target_runs_them_in_order)
{
    for (int seed = 0; seed < 20; seed++) {
        struct rma_commands commands = make_commands(seed);
        commands_run_here(commands, scratch);
        commands_take_results(commands, scratch);
        check_outcome();
    }
}

UNIT_TEST(system_calls_keep_the_order_of_those_that_overlap)
{
    struct rank_record record = {.pid = getpid()};
    struct peer self = {.record = &record};
    if (cma_copy(&self, CMA_READ, scratch, (uintptr_t)memory, 1) != 0)
        skip();
    for (int seed = 0; seed < 20; seed++) {
        struct rma_commands commands = make_commands(seed);
        assert_int_equal(commands_run_across(&commands, &self, scratch), 0);
        check_outcome();
    }
}

int main(void)
{
    /* The predefined objects register themselves only if their files are linked in. */
    if (op_check_further(op_predefined(MPI_SUM), datatype_predefined(MPI_INT)))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_runs_them_in_order),
        cmocka_unit_test(system_calls_keep_the_order_of_those_that_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
