#include "rma/command.h"

#include "copy/cma.h"

#include <unistd.h>

#include "unit.h"

enum { CELLS = 40000, COMMANDS = 400, WIDEST = 4, MOST_RUNS = 12 };

static int memory[CELLS], results[COMMANDS][WIDEST * MOST_RUNS];
static int model[CELLS], expected[COMMANDS][WIDEST * MOST_RUNS];
static _Alignas(struct rma_command) char list[COMMANDS_BYTES];
static char scratch[COMMANDS_BYTES];
static int strided_commands, listed_commands;

/* Places that rise or fall by even or uneven steps, and that may overlap. */
static int choose_runs(struct datatype_fragment *runs, const struct update *update, uint64_t *seed)
{
    bool is_swap = update->action == UPDATE_COMPARE_AND_SWAP, is_even = unit_random(seed, 2);
    int count = is_swap || unit_random(seed, 2) ? 1 : 1 + (int)unit_random(seed, MOST_RUNS);
    int64_t width = is_swap ? 1 : 1 + (int64_t)unit_random(seed, WIDEST), step = 0;
    int64_t at = CELLS / 2 + (int64_t)unit_random(seed, 400);
    for (int i = 0; i < count; i++, at += step) {
        runs[i] =
            (struct datatype_fragment){at * (int64_t)sizeof(int), width * (int64_t)sizeof(int)};
        if (i == 0 || !is_even)
            step = (int64_t)unit_random(seed, 140) - 10;
    }
    return command_count_runs(update, runs, count);
}

/* Writes a random command, and does the same to the model. */
static void add_command(struct rma_command *command, int number, uint64_t *seed)
{
    struct update update = {unit_random(seed, UPDATE_COMPARE_AND_SWAP + 1),
                            datatype_predefined(MPI_INT), op_predefined(MPI_SUM), NULL};
    enum update_action action = update.action;
    bool fetches = action == UPDATE_NO_OP || unit_random(seed, 2);
    if (action == UPDATE_NO_OP || (action == UPDATE_REPLACE && !fetches))
        update.element = NULL;
    struct datatype_fragment runs[MOST_RUNS];
    int count = choose_runs(runs, &update, seed), width = (int)(runs->bytes / sizeof(int));
    command_describe(command, &(struct rma_operation){
                                  &update, (uintptr_t)memory + runs->displacement, NULL,
                                  fetches ? (char *)results[number] : NULL, count * runs->bytes});
    int *operand = (int *)command->operand;
    for (int i = 0; i <= count * width; i++)
        operand[i] = (int)unit_random(seed, 3);
    for (int i = 0; i < count * width; i++) {
        int *cell = &model[runs[i / width].displacement / sizeof(int) + i % width];
        expected[number][i] = fetches ? *cell : 0;
        if (action == UPDATE_COMBINE)
            *cell += operand[i];
        else if (action == UPDATE_REPLACE ||
                 (action == UPDATE_COMPARE_AND_SWAP && *cell == operand[1]))
            *cell = operand[i];
    }
    if (count > 1)
        command_scatter(command, runs, count);
    strided_commands += command->offsets == 1;
    listed_commands += command->offsets > 1;
}

static struct rma_commands make_commands(uint64_t seed)
{
    memset(results, 0, sizeof results);
    memset(expected, 0, sizeof expected);
    strided_commands = listed_commands = 0;
    const struct rma_command *end = (void *)list;
    for (int number = 0; number < COMMANDS; number++, end = command_next(end))
        add_command((struct rma_command *)end, number, &seed);
    assert_true(strided_commands > 20 && listed_commands > 20);
    return (struct rma_commands){(void *)list, end};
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

/* With their gaps, these would take more than the scratch space. */
UNIT_TEST(reading_across_gaps_stays_within_the_scratch_space)
{
    enum { STEP = 129, LISTS = 2, RUNS = MOST_SCATTERED_RUNS };
    static struct {
        char space[COMMANDS_BYTES], beyond[8 * KIB];
    } room;
    struct rank_record record = {.pid = getpid()};
    struct peer self = {.record = &record};
    if (cma_copy(&self, CMA_READ, scratch, (uintptr_t)memory, 1) != 0)
        skip();
    int got[LISTS * RUNS];
    struct datatype_fragment runs[RUNS];
    for (int i = 0; i < CELLS; i++)
        memory[i] = model[i] = i + 1;
    for (int i = 0; i < RUNS; i++)
        runs[i] = (struct datatype_fragment){i * STEP * (int64_t)sizeof(int), sizeof(int)};
    struct rma_commands commands = commands_at(list, 0);
    for (int first = 0; first < LISTS * RUNS; first += RUNS) {
        command_describe((struct rma_command *)commands.end,
                         &(struct rma_operation){&(struct update){.action = UPDATE_NO_OP},
                                                 (uintptr_t)&memory[first * STEP], NULL,
                                                 (char *)&got[first], RUNS * sizeof(int)});
        command_scatter((struct rma_command *)commands.end, runs, RUNS);
        commands.end = command_next(commands.end);
    }
    assert_int_equal(commands_run_across(&commands, &self, room.space), 0);
    for (int i = 0; i < LISTS * RUNS; i++)
        assert_int_equal(got[i], i * STEP + 1);
    for (size_t i = 0; i < sizeof room.beyond; i++)
        assert_int_equal(room.beyond[i], 0);
}

int main(void)
{
    /* The predefined objects register themselves only if their files are linked in. */
    if (op_check_further(op_predefined(MPI_SUM), datatype_predefined(MPI_INT)))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_runs_them_in_order),
        cmocka_unit_test(system_calls_keep_the_order_of_those_that_overlap),
        cmocka_unit_test(reading_across_gaps_stays_within_the_scratch_space),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
