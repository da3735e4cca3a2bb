/* Splits of more ranks than the small cases have room for, against ranks counted one by one. */
/* ranks: 67 */
#include "check.h"

int main(void)
{
    test_start();
    int *colors = test_allocate(world_size * sizeof *colors),
        *keys = test_allocate(world_size * sizeof *keys);
    uint64_t seed = 1;
    for (int color_count = 1; color_count < 12; color_count += 5) {
        for (int rank = 0; rank < world_size; rank++) {
            colors[rank] = (int)(test_random(&seed) % color_count);
            keys[rank] = (int)(test_random(&seed) % 9 - 4) * (INT32_MAX / 4);
        }
        int before = 0, alike = 0, rank_in_part, part_size, own_key = keys[world_rank];
        for (int rank = 0; rank < world_size; rank++) {
            bool is_alike = colors[rank] == colors[world_rank];
            alike += is_alike;
            before +=
                is_alike && (keys[rank] < own_key || (keys[rank] == own_key && rank < world_rank));
        }
        MPI_Comm part;
        MPI_Comm_split(MPI_COMM_WORLD, colors[world_rank], own_key, &part);
        MPI_Comm_rank(part, &rank_in_part);
        MPI_Comm_size(part, &part_size);
        CHECK_EQUAL(rank_in_part, before);
        CHECK_EQUAL(part_size, alike);

        MPI_Group group;
        MPI_Comm again;
        int first = world_rank;
        MPI_Comm_group(part, &group);
        MPI_Comm_create_group(MPI_COMM_WORLD, group, 0, &again);
        MPI_Bcast(&first, 1, MPI_INT, 0, again);
        CHECK_EQUAL(colors[first], colors[world_rank]);
        CHECK_EQUAL(first == world_rank, before == 0);
        MPI_Group_free(&group);
        MPI_Comm_free(&again);
        MPI_Comm_free(&part);
    }
    free(colors);
    free(keys);
    return test_finish();
}
